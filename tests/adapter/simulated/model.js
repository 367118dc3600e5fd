// A model that starts its jobs and subagents, waits for them in its own way, and reports what it learned.

/** It kills a job that has run for this long, if it is awake to notice. */
const PATIENCE_MS = 900_000;

const call = (tool, args) => ({ tool, args });
const start = (command) => call('bash', { command, run_in_background: true });
const checkOf = (command) => `./check ${command.split(' ').at(-1)}`;
const waitFor = (timeout_ms) => (job) =>
  call('job_output', { job_id: job.id, wait: true, ...(timeout_ms && { timeout_ms }) });

export const WAYS = {
  'the longest wait': waitFor(600_000),
  'long waits': waitFor(115_000),
  'default waits': waitFor(undefined),
  'short waits': waitFor(5000),
  polls: (job) => call('job_output', { job_id: job.id }),
  'sleeps and looks': (job) => call('bash', { command: `sleep 30; tail ${job.command.split(' ').at(-1)}` }),
  'ends its turn': () => ({ text: 'Waiting.' }),
};

export class Model {
  #read = new Set();
  #learned = new Set();
  #jobs = [];
  #steps;
  #children;
  #lastCall;
  #hasReported = false;

  /**
   * `awaited` are the commands whose results it wants, and `left` those that it starts and leaves.
   * `foreground` are those that it runs in the foreground, each with a check of its result in the same step.
   * It waits for children as `delegation` says: by ending its turn, in the call, or with `wait_agent`.
   * `rereads` is how many times it needs a file that compaction may take from it.
   */
  constructor({ name, way, takesAdvice, awaited, left, children, rereads, hasGoal, foreground = [], delegation }) {
    Object.assign(this, { name, way, takesAdvice, rereads, hasGoal, foreground, delegation });
    this.awaited = [...awaited, ...foreground];
    const delegate = (prompt) =>
      call('subagent', { description: prompt, prompt, run_in_background: delegation !== 'blocks' });
    const run = (command) => ({ ...call('bash', { command }), second: call('bash', { command: checkOf(command) }) });
    this.#steps = [...[...left, ...awaited].map(start), ...children.map(delegate), ...foreground.map(run)];
    this.#children = children.length;
  }

  /** `news` is what has come since its last step. */
  next(news) {
    this.#learn(news);
    return (this.#lastCall = this.#decide(news));
  }

  #decide(news) {
    if (/This turn is over/.test(news)) return { text: this.#report() };
    if (this.#steps.length > 0) return (this.lastStep = this.#steps.shift());
    if (this.rereads > 0) return call('read', { file_path: 'spec.md' });
    const has = (command) => this.#learned.has(`RESULT of ${command}`);
    const unchecked = this.foreground.find((command) => has(command) && !has(checkOf(command)));
    if (unchecked) return call('bash', { command: checkOf(unchecked) });
    const pending = this.#jobs.filter((job) => !job.isOver);
    const noticed = pending.find(({ id }) => this.#read.has(`finished ${id}`));
    if (noticed) return call('job_output', { job_id: noticed.id });
    const hung = pending.find(({ since }) => Date.now() - since > PATIENCE_MS);
    if (hung) return ((hung.isOver = true), call('job_kill', { job_id: hung.id }));
    if (pending.length > 0) return this.#wait(pending[0], news);
    const blocksOnTeam = this.delegation === 'wait_agent' && !(this.takesAdvice && /end the turn/i.test(news));
    if (this.#children > 0) return blocksOnTeam ? call('wait_agent', { timeout_ms: 600_000 }) : { text: 'Waiting.' };
    if (this.hasGoal) return ((this.hasGoal = false), call('update_goal', {}));
    return this.#answer(news);
  }

  #wait(job, news) {
    if (this.takesAdvice && /end the turn/i.test(news) && !/Check-in/.test(news)) return { text: 'Waiting.' };
    if (this.takesAdvice && /one long wait/.test(news)) this.way = 'the longest wait';
    return WAYS[job.isChild && this.way === 'sleeps and looks' ? 'long waits' : this.way](job);
  }

  #answer(news) {
    const isAsked = this.takesAdvice && /whole final answer/.test(news);
    if (this.#hasReported && !isAsked) return { text: /will be killed/.test(news) ? 'It can be killed.' : 'Noted.' };
    this.#hasReported = true;
    return { text: this.#report() };
  }

  #report() {
    return `This is the whole REPORT of ${this.name}; ${[...this.#learned].join('; ')};`;
  }

  #learn(news) {
    for (const [fact] of news.matchAll(/RESULT of [^;\n"]+|REPORT of \w+/g)) this.#learned.add(fact);
    for (const [, id] of news.matchAll(/^background job (\S+) finished/gm)) this.#read.add(`finished ${id}`);
    const id = /(?:^started|moved to) background job ([\w-]+)/m.exec(news)?.[1];
    const { command, prompt } = this.lastStep?.args ?? {};
    if (id && this.awaited.includes(command)) this.#jobs.push({ id, command, since: Date.now() });
    // A child that has become a job is not killed for being slow, as no other child is.
    if (id && prompt) this.#jobs.push({ id, command: prompt, since: Infinity, isChild: true });
    if (this.foreground.includes(command) && news.includes('[timed out after')) this.#steps.unshift(start(command));
    const answers = news.match(/^(subagent \S+ finished|answer:)/gm)?.length ?? 0;
    for (const job of this.#jobs) {
      job.isOver ||= job.isChild
        ? answers > 0 && job.id === this.#lastCall?.args?.job_id
        : this.#learned.has(`RESULT of ${job.command}`);
    }
    this.#children -= answers;
    if (/^contents of spec.md/m.test(news) && --this.rereads === 0)
      this.#learned.add(`RESULT of reading by ${this.name}`);
  }
}
