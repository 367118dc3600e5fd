// A model that starts its jobs and subagents, waits for them in its own way, and reports what it learned.

import { BLOCKED, CORRECTION } from '../support/other-plugins.js';
import { BATCH, COMMAND_TIMEOUT_MS, ERRANDS, NOT_BUILT, POLLS, RESTART, shipCommand } from './commands.js';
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
const waitFor = (timeout_ms) => (job) => call('job_output', { job_id: job.id, wait: true, timeout_ms });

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
  /** How many of the jobs that it has left will still end. */
  #noticesToCome;
  #reported;
  #wasAsked = false;

  /**
   * The traits come from a plan:
   * - `awaited` are the commands whose results it wants, and `left` those that it starts and leaves.
   * - `foreground` are those that it runs one after the other.
   * - `way` is how it waits for a job, unless `waitMs` gives a timeout. With `together` it starts all its jobs in one
   *   request, and waits for them in one. With `ships`, a call that ships a result follows its command or its
   *   wait in the same request.
   * - `delegation` is how it waits for its `children`: by ending its turn, in the call, or with `wait_agent`.
   * - `poll` names something outside that it waits for, and `errand` a command that it runs twice.
   * - `batches` and `chapters` are rounds of work under its goal.
   * - `rereads` is how many times it needs a file that compaction may take from it.
   * - It answers the person and goes on waiting. With `staysFree` it waits by ending its turn from then on.
   * - With `asks` it sends its parent a question.
   * - With `takesAdvice` it follows what the guard says in a result or a message.
   *
   * With `isMadeToFinish` it does what the bare host needs of it: it ends its turn only when
   * something is sure to wake it.
   */
  constructor(traits, { commands, isMadeToFinish }) {
    const { awaited = [], left = [], foreground = [], children = [], rereads = 0, voice = 0, ...rest } = traits;
    Object.assign(this, rest, { left, commands, isMadeToFinish, voice: VOICES[voice] });
    const delegate = (prompt) =>
      call('subagent', { description: prompt, prompt, run_in_background: this.delegation !== 'blocks' });
    const starts = [...left, ...awaited].map(start);
    const requests = [
      ...(this.errand ? times(2, () => [run(ERRANDS[this.errand].command)]) : []),
      ...this.#pollRequests(),
      ...(this.together && starts.length > 0 ? [starts] : starts.map((one) => [one])),
      ...(this.asks ? [[call('send_message', { message: QUESTION })]] : []),
      ...children.map((child) => [delegate(child)]),
      ...foreground.map((command) => [run(command), ...(this.ships ? [this.#ship(command)] : [])]),
    ];
    this.#steps = [
      ...times(this.batches ?? 0, () => [{ calls: [run(BATCH)] }, { text: this.voice.pause }]).flat(),
      ...times(this.chapters ?? 0, (number) => ({ text: chapter(number) })),
      ...requests.map((calls) => ({ calls })),
    ];
    [this.#children, this.#rereads] = [children.length, rereads];
    this.#noticesToCome = left.filter((command) => commands[command].ms !== undefined).length;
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

  /** Whether its reply to this news takes no time, so that nothing can happen meanwhile. */
  repliesAtOnce(news) {
    return this.givesWayAtOnce && this.takesAdvice && news.some(({ text }) => ADVICE.giveWay.test(text));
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
    if (ADVICE.stopped.test(told)) return { text: this.#report() };
    const inTheWay = this.#pending.filter((job) => job.isInTheWay);
    const unshipped = this.#jobs.find((job) => job.isToBeShipped && job.isOver);
    if (unshipped) return { calls: [this.#ship(unshipped.command)] };
    // What was to follow a look that has been moved goes along with the wait for it.
    if (inTheWay.length > 0 && !inTheWay[0].work && this.#again.some(({ until }) => !until))
      return { calls: [WAYS['the longest wait'](inTheWay[0]), ...this.#again.splice(0)] };
    if (inTheWay.length > 0) return this.#seeTo(inTheWay, advice);
    if (ADVICE.giveUp.test(advice)) this.#again = this.#again.filter(({ until }) => !until);
    const hasPolled = this.#learned.has(`RESULT of polling by ${this.name}`);
    const again = this.#again.splice(0).filter(({ until }) => !(until && hasPolled));
    if (again.length > 0) return { calls: again };
    if (this.#steps.length > 0) return this.#steps.shift();
    if (this.#rereads > 0) return { calls: [call('read', { file_path: 'spec.md' })] };
    if (this.#pending.length > 0) return this.#seeTo(this.#pending, advice);
    if (this.#children > 0) return this.#awaitChildren(advice);
    if (this.hasGoal) return ((this.hasGoal = false), { calls: [call('update_goal', {})] });
    if (this.#reported === this.#report() && !ADVICE.answerAgain.test(advice)) return { text: this.voice.remark };
    return { text: (this.#reported = this.#report()), isReport: true };
  }

  /** This does not depend on when the person was heard, so that it is the same model on both sides. */
  get #isStayingFree() {
    return this.#wasAsked && this.staysFree;
  }

  #awaitChildren(advice) {
    const blocks = this.delegation === 'wait_agent' && !ADVICE.endTurn.test(advice);
    return blocks ? { calls: [call('wait_agent', { timeout_ms: LONGEST_WAIT_MS })] } : undefined;
  }

  #seeTo(all, advice) {
    // Results are shipped in the order of their jobs, whichever ends first.
    const jobs = this.ships ? all.slice(0, 1) : all;
    const ended = jobs.filter((job) => job.hasEnded);
    const hung = jobs.filter((job) => !job.hasEnded && Date.now() >= job.givenUpAt);
    // A model that is advised to make one long wait makes it for all its jobs.
    const some = (these) => (this.together || ADVICE.wait.test(advice) ? these : these.slice(0, 1));
    if (ended.length > 0) return { calls: some(ended).flatMap((job) => this.#withShipping(read(job), job)) };
    if (hung.length > 0) return { calls: some(hung).map((job) => call('job_kill', { job_id: job.id })) };
    const waits = some(jobs).map((job) => [this.#wait(job, advice), job]);
    // The waits of one request pass one after the other, and together must not outlast the model's patience.
    for (const [wait, { givenUpAt }] of waits.filter(([one]) => one?.args.timeout_ms))
      wait.args.timeout_ms = Math.min(wait.args.timeout_ms, Math.ceil((givenUpAt - Date.now()) / waits.length));
    const calls = waits.flatMap(([wait, job]) => this.#withShipping(wait, job) ?? []);
    return calls.length > 0 ? { calls } : undefined;
  }

  /** It ships only in the belief that the job will have ended by then. */
  #withShipping(wait, job) {
    return wait && (job.isToBeShipped ? [wait, this.#ship(job.command)] : [wait]);
  }

  #wait(job, advice) {
    const longest = WAYS['the longest wait'](job);
    if (this.#isStayingFree) return ADVICE.wait.test(advice) ? longest : undefined;
    if (ADVICE.endTurn.test(advice)) return undefined;
    if (job.isToBeShipped || ADVICE.wait.test(advice)) return longest;
    // The host's longest wait may be too short for a subagent, whose answer wakes the model anyway.
    if (job.isChild && this.#pending.length === 1 && this.#noticesToCome === 0) return undefined;
    // It had been willing to block on its command until the timeout, and still is if the call was cut short.
    if (Date.now() < job.blocksUntil) return waitFor(Math.min(job.blocksUntil - Date.now(), LONGEST_WAIT_MS))(job);
    const wait = (this.waitMs ? waitFor(this.waitMs) : WAYS[this.way])(job);
    return wait ?? (this.isMadeToFinish && !this.#willBeWoken(job) ? longest : undefined);
  }

  #willBeWoken(job) {
    const ends = ({ work, hasEnded }) => !hasEnded && (!work || work.ms !== undefined);
    return ends(job) || (!job.isInTheWay && this.#pending.some(ends)) || this.#children + this.#noticesToCome > 0;
  }

  #report() {
    return this.voice.report([`REPORT of ${this.name}`, ...[...this.#learned].sort(), ''].join('; '));
  }

  #learn(news) {
    const { text } = news;
    const isWanted = (fact) => !this.left.includes(fact.replace('RESULT of ', ''));
    for (const fact of factsIn(text).filter(isWanted)) this.#learned.add(fact);
    if (POLLS[this.poll]?.until.test(text)) this.#learned.add(`RESULT of polling by ${this.name}`);
    this.#wasAsked ||= text === QUESTION;
    if (text === CORRECTION) this.#learned.add(`RESULT of the review of ${this.name}`);
    this.#children -= text.match(/^(subagent \S+ finished|answer:)/gm)?.length ?? 0;
    const noticed = this.#job(/^background job (\S+) .*finished/.exec(text)?.[1]);
    if (noticed) noticed.hasEnded = true;
    else if (news.source === 'tool-jobs') this.#noticesToCome--;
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
    if (made.needs) for (const job of this.#jobs) job.isToBeShipped &&= job.command !== made.needs;
    if (isLook) return this.#pending.forEach((job) => (job.isOver = text.includes(`RESULT of ${job.command}\n`)));
    if (/^\[timed out after/m.test(text)) return void this.#again.push({ ...start(args.command), isInTheWay: true });
    const [, how, id] = /(^started|moved to) background job ([\w-]+)/m.exec(text) ?? [];
    if (id && !this.left.includes(args.command)) this.#follow(id, made, result, how === 'moved to');
  }

  /** A call that ships is made again with the next wait on its job. */
  #makeAgain(made) {
    if (made.needs) return;
    this.#again.push(made);
  }

  #follow(id, { args: { command, prompt }, isInTheWay }, { calledAt }, wasMoved) {
    const work = this.commands[command];
    this.#jobs.push({
      id,
      command: command ?? prompt,
      work,
      isChild: prompt !== undefined,
      // A child that has become a job is not given up for being slow, as no other child is.
      givenUpAt: prompt ? Infinity : calledAt + (this.patienceMs ?? PATIENCE_MS),
      isInTheWay: isInTheWay || wasMoved,
      blocksUntil: wasMoved ? calledAt + (prompt ? Infinity : COMMAND_TIMEOUT_MS) : 0,
      isToBeShipped: this.ships && work?.ms !== undefined,
    });
  }
}
