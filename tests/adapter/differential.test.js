// The same seeded sessions with and without the guard, which must never do worse. `SEEDS` widens the sweep.

import assert from 'node:assert/strict';
import { it } from 'node:test';

import { factsIn } from './simulated/model.js';
import { singleJob, singleJobs, withBlockingCalls, withJobs } from './simulated/plans.js';
import { player } from './simulated/play.js';
import { THINKING_MS } from './simulated/world.js';

const seeds = Array.from({ length: Number(process.env.SEEDS ?? 150) }, (_, index) => index + 1);
/** These reach what few seeds do, such as a check-in after a move, or a job that ends during its reminder. */
const RARE_SEEDS = [947, 2265, 3123, 3997, 4402, 4732, 5453, 5931, 7303, 7306, 7487, 7964, 9047, 9243, 9519, 9999];
/** A request that is under way, and then the time before a command is moved. */
const STEER_HEARD_MS = THINKING_MS + 2000;
/** The defaults of `firstWaitMs`, and of the host's longest wait. */
const [FIRST_WAIT_MS, LONGEST_WAIT_MS] = [60_000, 600_000];
const POLL_PACE_MS = 30_000;
/** Each gap between check-ins is this many times the last. */
const CHECK_IN_GROWTH = 4;

const jobsOf = (plan, ...kinds) =>
  Object.values(plan.models).flatMap((model) => kinds.flatMap((kind) => model[kind] ?? []));
const hangs = (plan) => (command) => plan.commands[command] === Infinity && command !== 'npm run dev';

/** One request for each job, message from the person, and job that hangs. Under `hold`, waiting for a job that ends gets none. */
function allowance(plan) {
  const jobs = jobsOf(plan, 'awaited', 'foreground', 'left');
  const hung = jobs.filter(hangs(plan));
  const free = plan.config?.longWaits === 'hold' ? jobsOf(plan, 'awaited').filter((job) => !hung.includes(job)) : [];
  return jobs.length - free.length + hung.length + Number(!!plan.person);
}

/** What the person or the script is left with. A script gets the last message, and the report's earlier answers. */
const answersOf = (plan, { said, earlierAnswers }) =>
  plan.kind === 'headless' ? [...earlierAnswers, ...said.slice(-1)] : said;
const factsOf = (answers) => new Set(answers.flatMap(({ text }) => factsIn(text)));

function* faultsOfAnswers(plan, bare, guarded) {
  const [theirs, ours] = [bare, guarded].map((run) => answersOf(plan, run));
  yield* [...factsOf(theirs).difference(factsOf(ours))].map((fact) => `loses ${fact}`);
  const written = new Set(guarded.transcript.map(({ reply }) => reply.text));
  for (const { text } of ours)
    if (!written.has(text) && !text.startsWith('[wait-guard]')) yield `edits an answer: ${text}`;
  // A run that has learned more has a better answer. Any other has the bare host's, to the letter.
  const final = theirs.findLast(({ text }) => factsIn(text).length > 0) ?? theirs.at(-1);
  if (!final || factsOf(ours).size > factsOf(theirs).size) return;
  if (!ours.some(({ text }) => text === final.text)) yield `does not give the answer ${final.text}`;
}

function* faultsOfTime(plan, baseline, guarded) {
  // Each request that is allowed takes its time, and a job that an agent leaves behind may hold it once.
  // The guard's looks at something outside come at the model's pace, but not at the same moments.
  const slackMs =
    (plan.models[plan.root].pollsOutside ? POLL_PACE_MS : 0) +
    allowance(plan) * THINKING_MS +
    jobsOf(plan, 'left').filter((one) => one !== 'npm run dev').length * FIRST_WAIT_MS;
  const hung = jobsOf(plan, 'awaited', 'foreground').filter(hangs(plan)).length;
  const latest = (ms) => (hung > 0 ? (ms + hung * LONGEST_WAIT_MS) * CHECK_IN_GROWTH : ms) + slackMs;
  const final = baseline.said.findLast(({ text }) => factsIn(text).length > 0);
  const same = final && guarded.said.find(({ text }) => text === final.text);
  if (same && same.atMs > latest(final.atMs)) yield `answers after ${same.atMs} ms for ${final.atMs}`;
  if (same && guarded.exitedAtMs > latest(baseline.exitedAtMs))
    yield `exits after ${guarded.exitedAtMs} ms for ${baseline.exitedAtMs}`;
  const heardWithinMs = plan.person?.how === 'steer' ? STEER_HEARD_MS : latest(baseline.heardAfterMs);
  if (plan.person && !(guarded.heardAfterMs <= heardWithinMs))
    yield `hears the person after ${guarded.heardAfterMs} ms for ${baseline.heardAfterMs}`;
}

/** Fails on any fault, and unless the guard takes fewer requests and tokens over all. */
async function sweep(t, plans) {
  const play = player(t);
  const stderr = t.mock.method(console, 'error', () => {});
  const [found, totals] = [[], { bare: [0, 0], guarded: [0, 0] }];
  for (const plan of plans) {
    const [bare, guarded] = [await play(plan), await play(plan, plan.config ?? {})];
    // The bare host drops some agents in the middle of their work. The price of that work is what the same host
    // takes for it when they go on.
    const baseline = bare.hasDroppedWork ? await play({ ...plan, keepsAgents: true }) : bare;
    const faults = [...faultsOfAnswers(plan, bare, guarded), ...faultsOfTime(plan, baseline, guarded)];
    if (!guarded.isAtRest) faults.push('never finishes');
    if (guarded.overtakes > 0) faults.push('lets a call overtake a command');
    if (guarded.requests > baseline.requests + allowance(plan))
      faults.push(`takes ${guarded.requests} requests for ${baseline.requests}`);
    found.push(...faults.map((fault) => `${fault}: ${JSON.stringify(plan)}`));
    for (const [name, run] of Object.entries({ bare, guarded }))
      totals[name] = [totals[name][0] + run.requests, totals[name][1] + run.inputChars];
  }
  t.diagnostic(`requests and input characters: ${JSON.stringify(totals)}`);
  assert.ok(found.length === 0, found.join('\n'));
  assert.ok(
    totals.guarded.every((total, index) => total < totals.bare[index]),
    JSON.stringify(totals),
  );
  const lines = stderr.mock.calls.flatMap((call) => call.arguments);
  assert.deepEqual(
    lines.filter((line) => /going on without|unguarded/.test(line)),
    [],
  );
}

it('one job costs no answer and no time, and one request at most', (t) => sweep(t, singleJobs()));

it('under longWaits: hold, one job that ends costs no request', (t) =>
  sweep(
    t,
    [...singleJobs()].map((plan) => ({ ...plan, config: { longWaits: 'hold' } })),
  ));

it('no tree of agents and jobs does worse', (t) => sweep(t, [...seeds, ...RARE_SEEDS].map(withJobs)));

it('nor does one whose calls block, with a person who writes', (t) =>
  sweep(t, [...seeds, ...RARE_SEEDS].map(withBlockingCalls)));

it("in off and observe, every model's transcript is the bare host's", async (t) => {
  const play = player(t);
  t.mock.method(console, 'error', () => {});
  for (const plan of seeds.slice(0, seeds.length / 5).map(withBlockingCalls)) {
    const { transcript } = await play(plan);
    for (const mode of ['off', 'observe'])
      assert.deepEqual(
        (await play(plan, { ...plan.config, mode })).transcript,
        transcript,
        `${mode}, seed ${plan.seed}`,
      );
  }
});

it('capable models meet their targets for requests, whether or not they take the advice', async (t) => {
  const play = player(t);
  const targets = [
    [{ way: 'ends its turn', seconds: 40, kind: 'interactive' }, 3],
    [{ way: 'the longest wait', seconds: 40, kind: 'interactive' }, 4],
    [{ waitMs: 1000, seconds: 25, kind: 'interactive' }, 9],
    [{ waitMs: 120_000, seconds: Infinity, patienceMs: 75 * 60_000, kind: 'goal' }, 15],
  ];
  for (const [model, most] of targets)
    for (const takesAdvice of [true, false]) {
      const { requests, said } = await play(singleJob({ ...model, takesAdvice }), {});
      t.diagnostic(`${requests} for ${JSON.stringify({ ...model, takesAdvice })}`);
      assert.ok(requests <= most && factsIn(said.at(-1).text).length > 0, `${requests} for ${JSON.stringify(model)}`);
    }
});
