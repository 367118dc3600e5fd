// A model that starts its jobs and subagents, waits for them in its own way, and reports what it learned.

/** It kills a job that has run for this long, if it is awake to notice. */
const PATIENCE_MS = 900_000;

const call = (tool, args) => ({ tool, args });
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
  #hasReported = false;

  /**
   * `awaited` are the commands whose results it wants, and `left` those that it starts and leaves.
   * `rereads` is how many times it needs a file that compaction may take from it.
   */
  constructor({ name, way, takesAdvice, awaited, left, children, rereads, hasGoal }) {
    Object.assign(this, { name, way, takesAdvice, awaited, rereads, hasGoal });
    const start = (command) => call('bash', { command, run_in_background: true });
    this.#steps = [...[...left, ...awaited].map(start), ...children.map((model) => call('subagent', { model }))];
    this.#children = children.length;
  }

  /** `news` is what has come since its last step. */
  next(news, hasTools) {
    this.#learn(news);
    if (!hasTools) return { text: this.#report() };
    if (this.#steps.length > 0) return (this.lastStep = this.#steps.shift());
    if (this.rereads > 0) return call('read', { file_path: 'spec.md' });
    const pending = this.#jobs.filter((job) => !job.isOver);
    const noticed = pending.find(({ id }) => this.#read.has(`finished ${id}`));
    if (noticed) return call('job_output', { job_id: noticed.id });
    const hung = pending.find(({ since }) => Date.now() - since > PATIENCE_MS);
    if (hung) return ((hung.isOver = true), call('job_kill', { job_id: hung.id }));
    if (pending.length > 0) return this.#wait(pending[0], news);
    if (this.#children > 0) return { text: 'Waiting.' };
    if (this.hasGoal) return ((this.hasGoal = false), call('update_goal', {}));
    return this.#answer(news);
  }

  #wait(job, news) {
    if (this.takesAdvice && /end the turn/i.test(news) && !/Check-in/.test(news)) return { text: 'Waiting.' };
    if (this.takesAdvice && /one long wait/.test(news)) this.way = 'the longest wait';
    return WAYS[this.way](job);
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
    const id = /^started background job (\S+)/m.exec(news)?.[1];
    const command = this.lastStep?.args.command;
    if (id && this.awaited.includes(command)) this.#jobs.push({ id, command, since: Date.now() });
    for (const job of this.#jobs) job.isOver ||= this.#learned.has(`RESULT of ${job.command}`);
    this.#children -= news.match(/^subagent \S+ finished/gm)?.length ?? 0;
    if (/^contents of spec.md/m.test(news) && --this.rereads === 0)
      this.#learned.add(`RESULT of reading by ${this.name}`);
  }
}
