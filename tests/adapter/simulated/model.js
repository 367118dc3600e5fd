// A model that starts its jobs and subagents, waits for them in its own way, and reports what it learned.

/** It kills a job that has run for this long, if it is awake to notice. */
const PATIENCE_MS = 900_000;
export const QUESTION = 'How is it going?';
export const POLL = 'sleep 30; gh pr checks 7';

const call = (tool, args) => ({ tool, args });
const start = (command) => call('bash', { command, run_in_background: true });
const checkOf = (command) => `./check ${command.split(' ').at(-1)}`;
const waitFor = (timeout_ms) => (job) =>
  call('job_output', { job_id: job.id, wait: true, ...(timeout_ms && { timeout_ms }) });

/** A way that gives nothing ends the turn. */
export const WAYS = {
  'the longest wait': waitFor(600_000),
  'long waits': waitFor(115_000),
  'default waits': waitFor(undefined),
  'short waits': waitFor(5000),
  polls: (job) => call('job_output', { job_id: job.id }),
  'sleeps and looks': (job) => call('bash', { command: `sleep 30; tail ${job.command.split(' ').at(-1)}` }),
  'ends its turn': () => undefined,
};

/** What it says while it waits, once it has nothing to add, and around its report. Several would mislead a reader. */
export const VOICES = [
  { pause: 'One moment.', remark: 'Right.', report: (facts) => `42 (${facts})` },
  { pause: 'Das dauert noch.', remark: 'Das ist nur die Testdatenbank.', report: (facts) => `Fertig: ${facts}` },
  { pause: 'All done.', remark: 'Do not kill it. I need the result.', report: (facts) => JSON.stringify({ facts }) },
  { pause: '…', remark: '好的。', report: (facts) => `The worker now waits for the lock; ${facts}` },
];

export const factsIn = (text) => text.match(/RESULT of [^;\n"()]+|REPORT of \w+/g) ?? [];

export class Model {
  #noticed = new Set();
  #learned = new Set();
  #jobs = [];
  #steps;
  #children;
  #lastCall;
  #reported;

  /**
   * `awaited` are the commands whose results it wants, and `left` those that it starts and leaves.
   * `foreground` are those that it runs in the foreground, each with a check of its result in the same step.
   * It waits for children as `delegation` says: by ending its turn, in the call, or with `wait_agent`.
   * `rereads` is how many times it needs a file that compaction may take from it.
   * Given `knownHangs`, it does what the bare host needs of it: it ends its turn neither for those commands nor for
   * the person, since nothing might wake it.
   * With `pollsOutside` it first waits for something outside the host.
   */
  constructor({ awaited, left, children, foreground = [], voice = 0, ...traits }) {
    Object.assign(this, traits, {
      leftAlone: left,
      foreground,
      voice: VOICES[voice],
      awaited: [...awaited, ...foreground],
    });
    const delegate = (prompt) =>
      call('subagent', { description: prompt, prompt, run_in_background: this.delegation !== 'blocks' });
    const run = (command) => ({ ...call('bash', { command }), second: call('bash', { command: checkOf(command) }) });
    this.#steps = [...[...left, ...awaited].map(start), ...children.map(delegate), ...foreground.map(run)];
    this.#children = children.length;
  }

  /** It still wants a job's result or a child's report. */
  get isUnfinished() {
    return this.#children > 0 || this.#jobs.some((job) => !job.isOver);
  }

  /** `news` is what has come since its last step. */
  next(news) {
    this.#learn(news);
    return (this.#lastCall = this.#decide(news) ?? { text: this.voice.pause });
  }

  #decide(news) {
    if (/This turn is over/.test(news)) return { text: this.#report() };
    if (this.pollsOutside) return call('bash', { command: POLL });
    if (this.#steps.length > 0) return (this.lastStep = this.#steps.shift());
    if (this.rereads > 0) return call('read', { file_path: 'spec.md' });
    const has = (command) => this.#learned.has(`RESULT of ${command}`);
    const unchecked = this.foreground.find((command) => has(command) && !has(checkOf(command)));
    if (unchecked) return call('bash', { command: checkOf(unchecked) });
    const pending = this.#jobs.filter((job) => !job.isOver);
    const noticed = pending.find(({ id }) => this.#noticed.has(id));
    if (noticed) return call('job_output', { job_id: noticed.id });
    const hung = pending.find(({ since }) => Date.now() - since > (this.patienceMs ?? PATIENCE_MS));
    if (hung) return ((hung.isOver = true), call('job_kill', { job_id: hung.id }));
    // Every model answers the person, whatever it makes of the guard's advice.
    if (this.isUnfinished && news.includes(QUESTION) && !this.knownHangs) return undefined;
    if (pending.length > 0) return this.#wait(pending[0], news);
    const blocksOnTeam = this.delegation === 'wait_agent' && !(this.takesAdvice && /end the turn/i.test(news));
    if (this.#children > 0) return blocksOnTeam ? call('wait_agent', { timeout_ms: 600_000 }) : undefined;
    if (this.hasGoal) return ((this.hasGoal = false), call('update_goal', {}));
    return this.#answer(news);
  }

  #wait(job, news) {
    if (this.way === 'ends its turn' && this.knownHangs?.includes(job.command)) return WAYS['the longest wait'](job);
    if (this.takesAdvice && /end the turn/i.test(news)) return undefined;
    if (this.takesAdvice && /one long wait|wait for it with a call/.test(news)) return WAYS['the longest wait'](job);
    return (
      this.waitMs
        ? waitFor(this.waitMs)
        : WAYS[job.isChild && this.way === 'sleeps and looks' ? 'long waits' : this.way]
    )(job);
  }

  #answer(news) {
    const isAsked = this.takesAdvice && /whole final answer/.test(news);
    if (this.#reported === this.#report() && !isAsked) return { text: this.voice.remark };
    return { text: (this.#reported = this.#report()) };
  }

  #report() {
    return this.voice.report([`REPORT of ${this.name}`, ...[...this.#learned].sort(), ''].join('; '));
  }

  #learn(news) {
    const isWanted = (fact) => !this.leftAlone.includes(fact.replace('RESULT of ', ''));
    for (const fact of factsIn(news).filter(isWanted)) this.#learned.add(fact);
    for (const [, id] of news.matchAll(/^background job (\S+) .*finished/gm)) this.#noticed.add(id);
    const id = /(?:^started|moved to) background job ([\w-]+)/m.exec(news)?.[1];
    const { command, prompt } = this.lastStep?.args ?? {};
    if (id && this.awaited.includes(command)) this.#jobs.push({ id, command, since: Date.now() });
    // A child that has become a job is not killed for being slow, as no other child is.
    if (id && prompt) this.#jobs.push({ id, command: prompt, since: Infinity, isChild: true });
    if (this.foreground.includes(command) && news.includes('[timed out after')) this.#steps.unshift(start(command));
    for (const job of this.#jobs) {
      const wasRead = job.id === this.#lastCall?.args?.job_id || news.includes(`on job ${job.id}.`);
      job.isOver ||= this.#learned.has(`RESULT of ${job.command}`) || (wasRead && this.#isEndOf(job, news));
    }
    this.#children -= news.match(/^(subagent \S+ finished|answer:)/gm)?.length ?? 0;
    this.pollsOutside &&= !/^merged/m.test(news);
    if (/^contents of spec.md/m.test(news) && --this.rereads === 0)
      this.#learned.add(`RESULT of reading by ${this.name}`);
  }

  /** Each output that comes unasked is named by its job. The result of the model's own call comes before them. */
  #isEndOf(job, news) {
    const [own, ...unasked] = news.split('called for you on job ');
    const output = unasked.find((part) => part.startsWith(`${job.id}.`)) ?? own;
    return /^(completed|killed)$/.test(/\[status: (\w+)/.exec(output)?.[1]);
  }
}
