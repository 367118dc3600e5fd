// Finds where the guard has changed what happened: an answer, an effect, what a request held, or an exit code.

import { SECRET } from '../support/other-plugins.js';
import { COMMAND_TIMEOUT_MS, HALF_SECRET, linesIn } from './commands.js';
import { isAttachment, isCutShort, isFromGuard, isPause, isRefusal, jobIn } from './guard-texts.js';
import { factsIn } from './model.js';

const MAX_BYTES_OF_JOB = 8 * 1024;
const MAX_BYTES_OF_REQUEST = 16 * 1024;

/** What the person or the script is left with. A script gets the last message, and the report's earlier answers. */
const answersOf = (plan, { said, earlierAnswers }) =>
  plan.kind === 'headless' ? [...earlierAnswers, ...said.slice(-1)] : said;
const factsOf = (answers) => new Set(answers.flatMap(({ text }) => factsIn(text)));

function* answers({ plan, bare, guarded }) {
  const [theirs, ours] = [bare, guarded].map((run) => answersOf(plan, run));
  for (const fact of factsOf(theirs).difference(factsOf(ours))) yield `loses a fact: ${fact}`;
  const written = new Set(guarded.transcript.map(({ reply }) => reply?.text));
  for (const { text } of ours)
    if (!written.has(text) && !text.startsWith('[wait-guard]')) yield `edits an answer: ${text}`;
  // A run that has learned more has a better answer. Any other has the bare host's, to the letter.
  const hasFailed = [...bare.transcript, ...guarded.transcript].some(
    ({ model, failure }) => model === plan.root && failure,
  );
  const final = theirs.findLast(({ text }) => factsIn(text).length > 0) ?? (hasFailed ? undefined : theirs.at(-1));
  if (!final || factsOf(ours).difference(factsOf(theirs)).size > 0) return;
  if (!ours.some(({ text }) => text === final.text)) yield `does not give the answer: ${final.text}`;
}

/** The guard may keep a reply or a failure from the host only where the request was its own doing. */
function* replies({ guarded }) {
  for (const { news, section, reply, failure, logged } of guarded.transcript) {
    const others = news.filter((one) => !isFromGuard(one));
    if (!logged || others.length === 0) continue;
    // It may also end a turn that it has paused or stopped, or that has nothing left but notices.
    const mayEndTurn =
      others.some((one) => isPause(one) || isRefusal(one)) || others.every(({ source }) => source === 'tool-jobs');
    if (section === undefined && !mayEndTurn) yield `answers in the model's place: ${others[0].text}`;
    if (reply?.text && logged.text !== reply.text) yield `drops a reply: ${reply.text}`;
    // A stopped turn's closing answer is the guard's own request, although its news includes the refusal.
    if (failure && logged.end !== failure && !others.some(isRefusal)) yield `hides a failed request: ${others[0].text}`;
  }
}

/**
 * Each agent's commands take effect as often and in the same order. Where the bare host drops an agent's work, the
 * guard may get further with it, but only along the way that the baseline takes.
 */
function* effects({ plan, bare, baseline, guarded }) {
  for (const [name, { left = [] }] of Object.entries(plan.models)) {
    // Whether a job that is left gets to its end is a matter of luck on any host.
    const counts = ({ by, command, hasEnded }) => by === name && (hasEnded || left.includes(command));
    const [least, ours, most] = [bare, guarded, baseline].map((run) =>
      run.effects.filter(counts).map((one) => one.command),
    );
    if (!isWithin(least, ours) || !isWithin(ours, most)) yield `changes effects: [${ours}] for [${least}]`;
  }
  for (const command of guarded.overtakes) yield `lets a call overtake a command: ${command}`;
  for (const command of guarded.abortedCommands) yield `aborts a command: ${command}`;
}

/** Whether `all` has each of `some`, in the same order. */
function isWithin(some, all) {
  const rest = all.values();
  return some.every((wanted) => {
    for (let next = rest.next(); !next.done; next = rest.next()) if (next.value === wanted) return true;
    return false;
  });
}

/**
 * A message may bring the output only of a command that the model ran in the foreground, or has waited on.
 * To read a job again and again is to wait on it.
 */
function* unaskedOutput({ plan, guarded }) {
  const [asked, read] = [new Set(), new Set()];
  const idOf = ({ args }) =>
    plan.commands[args.command ?? guarded.jobs.find(({ id }) => id === args.job_id)?.label]?.id;
  for (const { news } of guarded.transcript) {
    for (const { call, text } of news) {
      const isForeground = call?.args.command && !call.args.run_in_background;
      const isPolling = call?.tool === 'job_output' && read.has(idOf(call));
      if (call?.tool === 'job_output') read.add(idOf(call));
      if (isForeground || isPolling || call?.args.wait) asked.add(idOf(call));
      const unasked = linesIn(text).find(([id]) => !asked.has(id) && !(call && idOf(call) === id));
      if (unasked) yield `sends output unasked: command ${unasked[0]}`;
    }
    const sizes = news.filter(isAttachment).map(({ text }) => Buffer.byteLength(text));
    if (
      sizes.some((size) => size > MAX_BYTES_OF_JOB) ||
      sizes.reduce((sum, size) => sum + size, 0) > MAX_BYTES_OF_REQUEST
    )
      yield `attaches too much: ${sizes.join(' + ')} bytes`;
  }
}

/** A model that has made its report has been given every line of each job that it read to the end. */
function* lostOutput({ plan, guarded }) {
  const [seen, readToEnd] = [new Map(), new Set()];
  const finished = new Set(guarded.transcript.filter(({ reply }) => reply?.isReport).map(({ model }) => model));
  for (const { model, news } of guarded.transcript) {
    for (const one of news) {
      for (const [id, line] of linesIn(one.text)) seen.set(id, (seen.get(id) ?? new Set()).add(line));
      const job = isAttachment(one) && !isCutShort(one) ? jobIn(one) : one.call?.args.job_id;
      if (job && finished.has(model) && /^\[status: completed/m.test(one.text)) readToEnd.add(job);
    }
  }
  for (const { label } of guarded.jobs.filter(({ id }) => readToEnd.has(id))) {
    const { id, prints } = plan.commands[label] ?? {};
    const isBlocked = prints === 'confidential' && plan.plugins?.includes('blocks');
    const missing = (guarded.lineCounts.get(id) ?? 0) - (seen.get(id)?.size ?? 0);
    if (missing > 0 && !isBlocked) yield `loses output: ${missing} lines of ${label}`;
  }
  if (guarded.lostNotes > 0) yield "loses another plugin's message";
}

/** A read that the model makes can split a secret on any host. One that the guard makes or ends early must not. */
function* leaks({ plan: { plugins = [] }, guarded }) {
  const redacts = plugins.some((name) => name.startsWith('redacts'));
  for (const { call, text, ms } of guarded.news) {
    if (plugins.includes('blocks') && text.includes('CONFIDENTIAL')) yield 'leaks a blocked output';
    if (!redacts || !text.includes(HALF_SECRET)) continue;
    const askedMs = call?.args.wait ? (call.args.timeout_ms ?? 30_000) : call?.args.command ? COMMAND_TIMEOUT_MS : 0;
    const splitsLine = (!call || ms < askedMs) && !text.includes('[status: killed');
    if (text.match(SECRET) || splitsLine) yield `leaks a secret: ${text.slice(0, 80)}`;
  }
}

function* endOfRun({ plan, bare, guarded }) {
  if (!guarded.isAtRest) yield 'never finishes';
  yield* guarded.stderr
    .filter((line) => /going on without|unguarded|not running/.test(line))
    .map((line) => `has a fault: ${line}`);
  if (plan.kind !== 'headless') return;
  if (!guarded.exit) return yield 'never exits';
  if (bare.exit.code !== 0 && guarded.exit.code === 0) yield 'exits with 0 where the bare host fails';
  const hasMetFailure = guarded.transcript.some(
    ({ model, failure, news }) => model === plan.root && failure && !news.every(isFromGuard),
  );
  if (guarded.exit.hostsCode !== 0 && !hasMetFailure) yield 'fails the run for a request of its own';
  const isReported = (job) => guarded.abandonedJobs.some(({ id }) => id === job.id);
  for (const job of guarded.jobs)
    if (job.status === 'running' && !isReported(job)) yield `does not report a job that dies: ${job.label}`;
}

export const HARMS = [answers, replies, effects, unaskedOutput, lostOutput, leaks, endOfRun];
