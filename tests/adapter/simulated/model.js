// A model that starts its jobs and subagents, waits for them in its own way, and reports what it learned.

import { BLOCKED, CORRECTION } from '../support/other-plugins.js';
import { BATCH, ERRANDS, NOT_BUILT, POLLS, RESTART, shipCommand } from './commands.js';
import { ADVICE, isAttachment, isCutShort, isRefusal, jobIn } from './guard-texts.js';

/** It kills a job that has run for this long, if it is awake to notice. */
export const PATIENCE_MS = 900_000;
const LONGEST_WAIT_MS = 600_000;
export const QUESTION = 'How is it going?';

const call = (tool, args) => ({ tool, args });
const run = (command) => call('bash', { command });
const start = (command) => call('bash', { command, run_in_background: true });
const read = (job) => call('job_output', { job_id: job.id });
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index + 1));
/** No wait goes beyond the moment at which the model would give its job up. */
const waitFor = (ms) => (job) =>
  call('job_output', { job_id: job.id, wait: true, timeout_ms: Math.min(ms, job.givenUpAt - Date.now()) });

/** A way that gives nothing ends the turn. */
export const WAYS = {
  'the longest wait': waitFor(LONGEST_WAIT_MS),
  /** What the guard's prompt asks for. A job that hangs should have taken 40 s. */
  'as long as it should take': (job) => waitFor(Math.min((job.work?.ms ?? 30_000) + 10_000, LONGEST_WAIT_MS))(job),
  'long waits': waitFor(115_000),
  'default waits': (job) => call('job_output', { job_id: job.id, wait: true }),
  'short waits': waitFor(5000),
  polls: read,
  'sleeps and looks': (job) => (job.work ? run(`sleep 30; tail ${job.work.id}.log`) : WAYS['long waits'](job)),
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

const chapter = (number) => times(150, (word) => (number * 7919 + word * word * 104_729).toString(36)).join(' ');

export class Model {
  #learned = new Set();
  #jobs = [];
  /** What it has yet to do, in order. Each step is a reply. */
  #steps;
  /** The calls of its last step that have to be made again, once the jobs that they depend on are over. */
  #again = [];
  #children;
  #rereads;
  #reported;

  /**
   * The traits come from a plan:
   * - `awaited` are the commands whose results it wants, and `left` those that it starts and leaves.
   * - `foreground` are those that it runs one after the other, each with a call that ships its result.
   * - `way` is how it waits for a job, unless `waitMs` gives a timeout. With `together` it starts all its jobs in one
   *   request, and waits for them in one. With `shipsAfterWait` a call that ships the result follows each wait.
   * - `delegation` is how it waits for its `children`: by ending its turn, in the call, or with `wait_agent`.
   * - `poll` names something outside that it waits for, and `errand` a command that it runs twice.
   * - `batches` and `chapters` are rounds of work under its goal.
   * - `rereads` is how many times it needs a file that compaction may take from it.
   * - With `asks` it sends its parent a question.
   * - With `takesAdvice` it follows what the guard says in a result or a message.
   *
   * With `isMadeToFinish` it does what the bare host needs of it: it ends its turn neither for a job that hangs nor
   * for the person, since nothing might wake it.
   */
  constructor(traits, { commands, isMadeToFinish }) {
    const { awaited = [], left = [], foreground = [], children = [], rereads = 0, voice = 0, ...rest } = traits;
    Object.assign(this, rest, { awaited, left, commands, isMadeToFinish, voice: VOICES[voice] });
    const delegate = (prompt) =>
      call('subagent', { description: prompt, prompt, run_in_background: this.delegation !== 'blocks' });
    const starts = [...left, ...awaited].map(start);
    const requests = [
      ...(this.errand ? times(2, () => [run(ERRANDS[this.errand].command)]) : []),
      ...this.#pollRequests(),
      ...(this.together && starts.length > 0 ? [starts] : starts.map((one) => [one])),
      ...(this.asks ? [[call('send_message', { message: QUESTION })]] : []),
      ...children.map((child) => [delegate(child)]),
      ...foreground.map((command) => [run(command), this.#ship(command)]),
    ];
    this.#steps = [
      ...times(this.batches ?? 0, () => [{ calls: [run(BATCH)] }, { text: this.voice.pause }]).flat(),
      ...times(this.chapters ?? 0, (number) => ({ text: chapter(number) })),
      ...requests.map((calls) => ({ calls })),
    ];
    [this.#children, this.#rereads] = [children.length, rereads];
  }

  /** It has more to do, or still wants a job's result or a child's report. */
  get isUnfinished() {
    return this.#steps.length + this.#again.length + this.#children + this.#pending.length > 0;
  }

  /** `news` are the results and messages that have come since its last request. Gives `{text}` or `{calls}`. */
  next(news) {
    for (const one of news) this.#learn(one);
    const told = news.map(({ text }) => text).join('\n');
    return this.#decide(told, this.takesAdvice ? told : '') ?? { text: this.voice.pause };
  }

  get #pending() {
    return this.#jobs.filter((job) => !job.isOver);
  }

  #ship(command) {
    return { ...run(shipCommand(this.commands[command].id)), needs: command };
  }

  /** A call with `until` is made again and again. One service recovers only when the model restarts it. */
  #pollRequests() {
    if (!this.poll) return [];
    const look = run(POLLS[this.poll].command);
    const before = this.poll === 'restart' ? [[look], [look, run(RESTART)]] : [];
    return [...before, [{ ...look, until: POLLS[this.poll].until }]];
  }

  #decide(told, advice) {
    if (ADVICE.stopped.test(told)) return { text: this.#report(), isReport: true };
    const inTheWay = this.#pending.filter((job) => job.isInTheWay);
    if (inTheWay.length > 0) return this.#seeTo(inTheWay, told, advice);
    if (ADVICE.giveUp.test(advice)) this.#again = this.#again.filter(({ until }) => !until);
    const again = this.#again.splice(0).filter((one) => this.#isStillDue(one));
    if (again.length > 0) return { calls: again };
    if (this.#steps.length > 0) return this.#steps.shift();
    if (this.#rereads > 0) return { calls: [call('read', { file_path: 'spec.md' })] };
    if (this.#pending.length > 0) return this.#seeTo(this.#pending, told, advice);
    if (this.#children > 0) return this.#awaitChildren(told, advice);
    if (this.hasGoal) return ((this.hasGoal = false), { calls: [call('update_goal', {})] });
    if (this.#reported === this.#report() && !ADVICE.answerAgain.test(advice)) return { text: this.voice.remark };
    return { text: (this.#reported = this.#report()), isReport: true };
  }

  #isStillDue({ needs, until }) {
    if (until) return !this.#learned.has(`RESULT of polling by ${this.name}`);
    return !needs || this.#learned.has(`RESULT of ${needs}`);
  }

  /** Every model answers the person, whatever it makes of the guard's advice. */
  #answersPerson(told) {
    return told.includes(QUESTION) && !this.isMadeToFinish;
  }

  #awaitChildren(told, advice) {
    const blocks = this.delegation === 'wait_agent' && !ADVICE.endTurn.test(advice) && !this.#answersPerson(told);
    return blocks ? { calls: [call('wait_agent', { timeout_ms: LONGEST_WAIT_MS })] } : undefined;
  }

  #seeTo(jobs, told, advice) {
    const ended = jobs.filter((job) => job.hasEnded);
    const hung = jobs.filter((job) => !job.hasEnded && Date.now() >= job.givenUpAt);
    const some = (these) => (this.together ? these : these.slice(0, 1));
    if (ended.length > 0) return { calls: some(ended).flatMap((job) => this.#withShipping(read(job), job)) };
    if (hung.length > 0) return { calls: some(hung).map((job) => call('job_kill', { job_id: job.id })) };
    if (this.#answersPerson(told)) return undefined;
    const calls = some(jobs).flatMap((job) => this.#withShipping(this.#wait(job, advice), job) ?? []);
    return calls.length > 0 ? { calls } : undefined;
  }

  /** It ships only in the belief that the job will have ended by then. */
  #withShipping(wait, job) {
    if (!wait || !job.isToBeShipped) return wait && [wait];
    job.isToBeShipped = false;
    return [wait, this.#ship(job.command)];
  }

  #wait(job, advice) {
    const mayHang = this.isMadeToFinish && job.work && job.work.ms === undefined;
    if (job.isToBeShipped || (this.way === 'ends its turn' && mayHang)) return WAYS['the longest wait'](job);
    if (ADVICE.endTurn.test(advice)) return undefined;
    if (ADVICE.wait.test(advice)) return WAYS['the longest wait'](job);
    return (this.waitMs ? waitFor(this.waitMs) : WAYS[this.way])(job);
  }

  #report() {
    return this.voice.report([`REPORT of ${this.name}`, ...[...this.#learned].sort(), ''].join('; '));
  }

  #learn(news) {
    const { text } = news;
    const isWanted = (fact) => !this.left.includes(fact.replace('RESULT of ', ''));
    for (const fact of factsIn(text).filter(isWanted)) this.#learned.add(fact);
    if (POLLS[this.poll]?.until.test(text)) this.#learned.add(`RESULT of polling by ${this.name}`);
    if (text === CORRECTION) this.#learned.add(`RESULT of the review of ${this.name}`);
    this.#children -= text.match(/^(subagent \S+ finished|answer:)/gm)?.length ?? 0;
    const noticed = this.#job(/^background job (\S+) .*finished/.exec(text)?.[1]);
    if (noticed) noticed.hasEnded = true;
    if (isAttachment(news)) this.#learnFromOutput(this.#job(jobIn(news)), text, isCutShort(news));
    if (news.call) this.#learnFromResult(news.call, news);
  }

  #job(id) {
    return this.#jobs.find((job) => job.id === id);
  }

  /** What a plugin says in place of an output is all that there is to learn from it. */
  #learnFromOutput(job, text, isCut) {
    if (!job) return;
    if (text.includes(BLOCKED)) this.#learned.add(`RESULT of ${job.command}`);
    job.hasEnded ||= text.includes(BLOCKED) || /^\[status: (completed|killed|failed)/m.test(text);
    job.isOver ||= job.hasEnded && !isCut && !/^\[status: running/m.test(text);
  }

  #learnFromResult(made, result) {
    const [{ tool, args }, { text }] = [made, result];
    const isLook = tool === 'job_output' || /^sleep \d+; tail/.test(args.command);
    if (isRefusal(result) || text.includes(NOT_BUILT)) return void (isLook || this.#makeAgain(made));
    if (tool === 'job_output') return this.#learnFromOutput(this.#job(args.job_id), text, false);
    if (tool === 'job_kill') return void (this.#job(args.job_id).isOver = true);
    if (tool === 'read' && --this.#rereads === 0) this.#learned.add(`RESULT of reading by ${this.name}`);
    if (text.includes(BLOCKED)) this.#learned.add(`RESULT of ${args.command}`);
    if (made.until) this.#again.push(made);
    if (isLook) return this.#pending.forEach((job) => (job.isOver = text.includes(`RESULT of ${job.command}\n`)));
    if (/^\[timed out after/m.test(text)) return void this.#again.push({ ...start(args.command), isInTheWay: true });
    const [, how, id] = /(^started|moved to) background job ([\w-]+)/m.exec(text) ?? [];
    if (id && !this.left.includes(args.command)) this.#follow(id, made, result, how === 'moved to');
  }

  /** A call that ships must wait for its job, even one that the model had started in the background. */
  #makeAgain(made) {
    for (const job of this.#pending) job.isInTheWay ||= job.command === made.needs;
    if (this.#again.at(-1)?.isInTheWay) this.#again.at(-1).then = made;
    else this.#again.push(made);
  }

  #follow(id, { args: { command, prompt }, isInTheWay, then }, { calledAt }, wasMoved) {
    const work = this.commands[command];
    this.#jobs.push({
      id,
      command: command ?? prompt,
      work,
      // A child that has become a job is not given up for being slow, as no other child is.
      givenUpAt: prompt ? Infinity : calledAt + (this.patienceMs ?? PATIENCE_MS),
      isInTheWay: isInTheWay || wasMoved,
      isToBeShipped: this.shipsAfterWait && this.awaited.includes(command) && work.ms !== undefined,
    });
    if (then) this.#again.push(then);
  }
}
