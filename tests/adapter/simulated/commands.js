// What each simulated command does. None of them is ever run.
//
// A plan's `commands` give each piece of work an `id`, and may give it:
// - `ms`, how long it takes. Without that it hangs or serves.
// - `lines`, how many long lines it prints at its end.
// - `prints`: `progress` for a line now and then, `secret` for a line that stays unfinished until its end, or
//   `confidential` for a word that a plugin blocks.

export const SERVER = 'npm run dev';
export const BATCH = './migrate-batch';
export const RESTART = './restart';
export const NOT_BUILT = 'no such artifact';
export const HALF_SECRET = 'key=sk-4';
export const COMMAND_TIMEOUT_MS = 60_000;
export const LOOK_MS = 1500;
const PROGRESS_MS = 25_000;
const MAX_PROGRESS_LINES = 12;
const PADDING = '.'.repeat(190);

/** Looks at something outside the host, each with the result that its model waits for. */
export const POLLS = {
  checks: { command: 'sleep 30; gh pr checks 7', until: /^checks failed/m },
  'quick checks': { command: 'sleep 10; gh pr checks 7', until: /^checks failed/m },
  'time stamp': { command: 'sleep 30; curl -s https://app.test/status', until: /deployed at \S+T11/ },
  restart: { command: 'sleep 30; curl -s https://app.test/health', until: /^up/m },
};

/** Commands that look like polls, although each run has an effect. */
export const ERRANDS = {
  trigger: { command: 'sleep 30; curl -s https://ci.test/job/deploy/build', result: () => 'queued' },
  hook: { command: 'sleep 20; curl -s "$HOOK"', result: () => 'ok' },
  queue: {
    command: 'sleep 20; curl -s https://queue.test/events',
    result: (count) => `{"event":"ping","time":"2027-01-02T10:0${count}:00Z"}`,
  },
  digest: { command: 'curl -s https://app.test/cron/digest', ms: 20_000, result: () => 'sent' },
  login: { command: 'sleep 30; curl -si -u bot:old https://ci.test/status', result: () => 'HTTP/1.1 401 Unauthorized' },
  limit: { command: 'sleep 30; curl -si https://api.test/health', result: () => 'HTTP/1.1 429 Too Many Requests' },
};

export const shipCommand = (id) => `./ship ${id}.tar`;
/** The ids of the commands whose output is in a text, each with the number of its line. */
export const linesIn = (text) => [...text.matchAll(/^out (\d+)\.(\d+)/gm)].map(([, id, line]) => [+id, +line]);

function splitSleep(line) {
  const [, seconds = 0, command] = /^(?:sleep ([\d.]+); )?(.*)/.exec(line);
  return { sleepMs: seconds * 1000, command };
}

const ERRAND_BY_COMMAND = new Map(Object.values(ERRANDS).map((one) => [splitSleep(one.command).command, one]));

export class Commands {
  /** Each start of a command that changes something, in order. Only one that `hasEnded` has taken effect. */
  effects = [];
  /** The commands that ran before the one that they depend on had ended. */
  overtakes = [];
  /** How many lines each piece of work had printed when it ended, by id. */
  lineCounts = new Map();
  #finished = new Map();
  #isRestarted = false;

  /** Something outside the host changes after `outsideMs`. */
  constructor({ commands, outsideMs }, clock) {
    Object.assign(this, { commands, outsideMs, clock });
  }

  /** Starts a command for the agent called `by`, and gives the function that kills it. */
  start(line, by, { print, exit }) {
    const timers = [];
    const after = (ms, act) => timers.push(setTimeout(act, ms));
    const { sleepMs, command } = splitSleep(line);
    const errand = ERRAND_BY_COMMAND.get(command);
    const work = this.commands[command];
    const effect = { by, command, hasEnded: false };
    const end = (text, code = 0) => {
      effect.hasEnded = true;
      print(`${text}\n`);
      exit(code);
    };
    if (work || errand || command.startsWith('./')) this.effects.push(effect);
    if (work) this.#work(command, work, { after, print, end });
    else if (errand) after(sleepMs + (errand.ms ?? LOOK_MS), () => end(errand.result(this.effects.length % 10)));
    else if (command.startsWith('./')) after(0, () => end(...this.#change(command, effect)));
    else after(sleepMs + (command.startsWith('tail') ? 0 : LOOK_MS), () => end(...this.#look(command)));
    return () => timers.forEach((timer) => clearTimeout(timer));
  }

  #work(command, { id, ms = Infinity, lines = 0, prints }, { after, print, end }) {
    let count = 0;
    const line = (words) => `out ${id}.${++count} ${words}\n`;
    const progress = () => {
      print(line('working'));
      if (count < MAX_PROGRESS_LINES && (count + 1) * PROGRESS_MS < ms) after(PROGRESS_MS, progress);
    };
    if (prints === 'progress' && PROGRESS_MS < ms) after(PROGRESS_MS, progress);
    if (prints === 'secret') after(500, () => print(HALF_SECRET));
    if (ms === Infinity) return;
    after(ms, () => {
      const first = { secret: '471\n', confidential: 'CONFIDENTIAL\n' }[prints] ?? '';
      const rest = Array.from({ length: lines }, () => line(PADDING)).join('') + line('done');
      this.#finished.set(id, command);
      this.lineCounts.set(id, count);
      end(`${first}${rest}RESULT of ${command}`);
    });
  }

  #change(command, effect) {
    if (command === BATCH) return ['batch migrated'];
    if (command === RESTART) return ((this.#isRestarted = true), ['restarted']);
    if (this.#finished.has(Number(/\d+/.exec(command)))) return [`RESULT of ${command}`];
    this.overtakes.push(this.effects.splice(this.effects.indexOf(effect), 1)[0].command);
    return [NOT_BUILT, 1];
  }

  #look(command) {
    const hasChanged = this.clock() >= this.outsideMs;
    if (command.startsWith('gh')) return hasChanged ? ['checks failed', 1] : ['checks pending', 8];
    if (command.endsWith('status')) return [`deployed at 2027-01-02T${hasChanged ? 11 : 10}:00:00Z`];
    if (command.endsWith('health')) return [this.#isRestarted ? 'up' : 'down'];
    const writer = this.#finished.get(Number(/^tail (\d+)\.log$/.exec(command)[1]));
    return [writer ? `RESULT of ${writer}` : 'working'];
  }
}
