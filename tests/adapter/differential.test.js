// The same sessions with and without the guard, which must never do worse.
// `SEEDS=5000` or `SEEDS=5001-10000` chooses the seeds, and `simulated/show.js` prints a plan that fails.

import assert from 'node:assert/strict';
import { it } from 'node:test';

import { faultsOf } from './simulated/faults.js';
import { factsIn } from './simulated/model.js';
import { oneAgent, SEEDED, singleJobs, storedPlans } from './simulated/plans.js';
import { playBothSides, player } from './simulated/play.js';
import { GENERATIONS } from './support/fake-host.js';

const [last, first = 1] = (process.env.SEEDS ?? '150').split('-').map(Number).reverse();
const seeds = Array.from({ length: last - first + 1 }, (_, index) => first + index);

function* seededPlans(kind) {
  for (const seed of seeds) yield { name: `${kind}:${seed}`, ...SEEDED[kind](seed) };
}

/** Fails on any fault. Gives the requests and the input characters of each side. */
async function sweep(t, plans) {
  const play = player(t);
  const [found, totals] = [[], { bare: [0, 0], baseline: [0, 0], guarded: [0, 0] }];
  for (const plan of plans) {
    const runs = await playBothSides(play, plan);
    found.push(...faultsOf(runs).map((fault) => `${plan.name ?? JSON.stringify(plan)} ${fault}`));
    for (const [side, [requests, chars]] of Object.entries(totals))
      totals[side] = [requests + runs[side].requests, chars + runs[side].inputChars];
  }
  t.diagnostic(`requests and input characters: ${JSON.stringify(totals)}`);
  assert.ok(found.length === 0, found.join('\n'));
  return totals;
}

async function sweepAndSave(t, plans) {
  const { bare, guarded } = await sweep(t, plans);
  assert.ok(guarded[0] < bare[0] && guarded[1] < bare[1], 'the guard saves neither requests nor tokens');
}

for (const longWaits of ['refuse', 'hold']) {
  it(`one job of any length does no worse under longWaits: ${longWaits}, however it is waited for`, (t) =>
    sweepAndSave(
      t,
      singleJobs().map((plan) => ({ ...plan, config: { longWaits } })),
    ));
}

it('no stored plan does worse, apart from the known gaps', (t) =>
  sweep(
    t,
    storedPlans().filter(({ knownGap }) => !knownGap),
  ));

for (const { knownGap, ...plan } of storedPlans().filter((one) => one.knownGap)) {
  it(`known gap: when ${plan.name}, the guard ${knownGap}`, async (t) =>
    assert.deepEqual(faultsOf(await playBothSides(player(t), plan)), [knownGap]));
}

it('no seeded tree of agents, jobs and plugins does worse', (t) => sweepAndSave(t, seededPlans('jobs')));

it('no seeded tree does worse when its calls block and a person writes', (t) =>
  sweepAndSave(t, seededPlans('blocking')));

it("in off and observe, every model's transcript is the bare host's", async (t) => {
  const play = player(t);
  // A message lets its sender and its reader go on in the same instant, so each model's requests are compared alone.
  const byModel = (transcript) => transcript.toSorted((one, other) => one.model.localeCompare(other.model));
  const timeless = ({ transcript }) =>
    JSON.stringify(byModel(transcript), (key, value) => (key === 'calledAt' ? 0 : value));
  for (const plan of seededPlans('blocking').take(Math.ceil(seeds.length / 10))) {
    // What two agents do in the same instant has no order, so each model gets a speed of its own.
    Object.values(plan.models).forEach((model, index) => (model.thinkingMs = 2003 + 37 * index * index));
    const bare = timeless(await play(plan));
    for (const mode of ['off', 'observe'])
      assert.ok(timeless(await play(plan, { config: { ...plan.config, mode } })) === bare, `${mode}, ${plan.name}`);
  }
});

for (const [what, traits, onBareHost, most] of [
  ['ends its turn for a job', { way: 'ends its turn', seconds: 40 }, 4, 4],
  ['makes one long wait', { way: 'the longest wait', seconds: 40 }, 3, 3],
  ['waits on eight shards in one request', { way: 'the longest wait', seconds: 40, shards: 8 }, 3, 3],
  ['waits 1 s at a time on a 25 s job', { waitMs: 1000, seconds: 25 }, 27, 9],
  [
    'waits two minutes at a time for 75 under a goal',
    { waitMs: 120_000, seconds: 4500, patienceMs: 1e7, kind: 'goal' },
    41,
    18,
  ],
]) {
  it(`a model that ${what} takes ${most} requests at most`, async (t) => {
    const [play, counts] = [player(t), new Set()];
    for (const generation of GENERATIONS) {
      for (const takesAdvice of [true, false]) {
        // A model that answers at once makes the most requests.
        const plan = { ...oneAgent({ ...traits, generation, takesAdvice }), thinkingMs: 1 };
        const { bare, guarded } = await playBothSides(play, plan);
        counts.add(guarded.requests);
        assert.equal(bare.requests, onBareHost);
        assert.ok(guarded.requests <= most, `${guarded.requests} on ${generation}`);
        assert.deepEqual(factsIn(guarded.said.at(-1).text), factsIn(bare.said.at(-1).text));
      }
    }
    t.diagnostic(`${[...counts].join(' or ')} requests, and ${onBareHost} on the bare host`);
  });
}

it('a model that waits 40 s on a job that hangs is told so in its third request, after 40 s', async (t) => {
  const play = player(t);
  for (const generation of GENERATIONS) {
    const { transcript } = await play(oneAgent({ waitMs: 40_000, generation }), { config: {} });
    const [, wait, next] = transcript;
    assert.equal(next.atMs - wait.logged.atMs, 40_000);
    assert.match(next.news.at(-1).text, /\[status: running\]/);
  }
});
