// Finds where the guard has cost requests or time.

import { LOOK_MS } from './commands.js';
import { isCheckIn, isCutShort, isReminder, jobIn } from './guard-texts.js';
import { factsIn, PATIENCE_MS } from './model.js';
import { THINKING_MS } from './world.js';

/** A request that is under way, and then the time before a command is moved. */
const HEARD_WITHIN_MS = THINKING_MS + 2000;
/** The defaults of `perCallMaxMs`, and of the host's wait. */
const [PER_CALL_MAX_MS, DEFAULT_WAIT_MS] = [20_000, 30_000];
/** Under a goal, each gap between check-ins is four times the last, up to half an hour. */
const [GOAL_CHECK_IN_GROWTH, LONGEST_CHECK_IN_GAP_MS] = [4, 1_800_000];
const POLL_ROUND_MS = 30_000 + LOOK_MS;

/** What a wait that repeats one that ran out may grow to. */
const grownMs = (ageMs) => Math.max(PER_CALL_MAX_MS, ageMs / 4);

/**
 * The requests that the guard may add: one for each message from someone who needs the agent, reminder, check-in on a
 * job that was never waited on, and output too long to attach.
 */
function allowance({ news, questions }) {
  const waitedOn = new Set();
  let count = questions.length;
  for (const one of news) {
    if (one.call?.args.wait) waitedOn.add(one.call.args.job_id);
    count += Number(isReminder(one) || isCutShort(one) || (isCheckIn(one) && !waitedOn.has(jobIn(one))));
  }
  return count;
}

function* requests({ bare, baseline, guarded }) {
  // A goal spins on the bare host until it is blocked, which can cost more than finishing would have.
  const theirs = Math.max(bare.requests, baseline.requests);
  if (guarded.requests > theirs + allowance(guarded))
    yield `takes more requests: ${guarded.requests} for ${theirs} + ${allowance(guarded)}`;
}

/** When a run was over for its reader: at its exit, or with the first answer that has all that it ever learns. */
function doneAtMs({ exit, said }) {
  const final = said.findLast(({ text }) => factsIn(text).length > 0);
  return exit?.atMs ?? said.find(({ text }) => text === final?.text)?.atMs;
}

/** A job that ends while its model is writing is seen only after that. On which side that happens is luck. */
function endsDuringRequests({ transcript, jobs, began }) {
  const isDuring = ({ owner, finishedAt }) =>
    transcript.some(
      ({ model, atMs, logged }) =>
        model === owner.model.name && atMs < finishedAt - began && finishedAt - began <= logged?.atMs,
    );
  return jobs.filter(isDuring).length;
}

/** How much later than the baseline the guard may be, for what it has been allowed to do. */
function slackMs({ plan, guarded }) {
  const models = Object.values(plan.models);
  const hangs = ({ awaited = [], foreground = [] }) =>
    [...awaited, ...foreground].filter((command) => plan.commands[command].ms === undefined).length;
  // A model that sets no timeout under a goal sees a hang at its next check-in.
  const lateMs = ({ way, hasGoal, patienceMs = PATIENCE_MS }) =>
    hasGoal && way === 'ends its turn'
      ? Math.min(patienceMs * (GOAL_CHECK_IN_GROWTH - 1), LONGEST_CHECK_IN_GAP_MS)
      : grownMs(patienceMs);
  return (
    (allowance(guarded) + endsDuringRequests(guarded)) * THINKING_MS +
    // The guard's looks at something outside come at the model's pace, but not at the same moments.
    models.filter(({ poll }) => poll && poll !== 'restart').length * POLL_ROUND_MS +
    models.reduce((sum, model) => sum + hangs(model) * lateMs(model), 0)
  );
}

function* time(runs) {
  const { plan, bare, baseline, guarded } = runs;
  const [theirs, ours] = [baseline, guarded].map(doneAtMs);
  const hasNoReport = plan.models[plan.root].fails?.at === 'report' && plan.kind !== 'headless';
  if (hasNoReport) return;
  if (theirs === undefined) return yield 'has no baseline: the bare host cannot be made to finish';
  if (ours === undefined && !bare.hasDroppedWork) yield 'never answers';
  if (ours > theirs + slackMs(runs)) yield `finishes later: after ${ours} ms for ${theirs}`;
}

/** After a request of waits, the model is resumed once each job has ended or each timeout has passed. */
function* deadlines({ guarded: { transcript, jobs, began, exit } }) {
  const waitedOn = new Set();
  for (const [index, { model, logged }] of transcript.entries()) {
    if (!logged?.calls[0]?.args.wait) continue;
    let dueAt = began + logged.atMs;
    for (const { args } of logged.calls.filter((call) => call.args.wait)) {
      const job = jobs.find(({ id }) => id === args.job_id);
      const ageMs = dueAt - job.startedAt;
      const longestMs = Math.max(args.timeout_ms ?? DEFAULT_WAIT_MS, waitedOn.has(job) ? grownMs(ageMs) : 0);
      dueAt = Math.min(dueAt + longestMs, Math.max(dueAt, job.finishedAt ?? Infinity));
      waitedOn.add(job);
    }
    const resumedMs = transcript.find((step, at) => at > index && step.model === model)?.atMs ?? exit?.atMs ?? Infinity;
    if (resumedMs > Math.ceil(dueAt - began))
      yield `misses a deadline: resumes at ${resumedMs} ms for ${dueAt - began}`;
  }
}

/** A steer is heard at once, and so is a subagent whose parent waits or sleeps. A queued message is no later. */
function* hearing(runs) {
  const { baseline, guarded } = runs;
  const isIdleCall = ({ tool, args }) => args.wait || tool === 'wait_agent' || /^sleep \d+; tail/.test(args.command);
  const delayOf = ({ sentMs, readMs = Infinity }) => readMs - sentMs;
  const [first] = guarded.questions.filter(({ from }) => from === 'user');
  if (first) {
    const onBareHost = baseline.questions.find(({ from }) => from === 'user');
    const withinMs = first.how === 'steer' ? HEARD_WITHIN_MS : delayOf(onBareHost) + slackMs(runs);
    if (delayOf(first) > withinMs) yield `hears the person late: after ${delayOf(first)} ms for ${delayOf(onBareHost)}`;
  }
  for (const question of guarded.questions.filter(({ from }) => from !== 'user')) {
    const { to, readMs = Infinity } = question;
    const before = guarded.transcript.findLast(({ model, atMs }) => model === to && atMs < readMs);
    if (before.logged?.calls.every(isIdleCall) && delayOf(question) > HEARD_WITHIN_MS)
      yield `hears a subagent late: after ${delayOf(question)} ms`;
  }
}

export const COSTS = [requests, time, deadlines, hearing];
