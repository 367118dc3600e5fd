// The same seeded sessions with and without the guard, which must never do worse. `SEEDS` widens the sweep.

import assert from 'node:assert/strict';
import { it } from 'node:test';

import { seeded } from '../seeded.js';
import { Model, WAYS } from './simulated/model.js';
import { virtualTime } from './simulated/time.js';
import { World } from './simulated/world.js';
import { GENERATIONS } from './support/fake-host.js';

const SEEDS = Number(process.env.SEEDS ?? 300);
const EXTRA_REQUESTS_EACH = 3;
const LIMIT_MS = 12 * 3_600_000;

function scenario(seed) {
  const random = seeded(seed);
  const commands = { 'npm run dev': Infinity };
  const models = {};
  const command = () => {
    const name = `make > ${Object.keys(commands).length}.log`;
    commands[name] = random.below(6) === 0 ? Infinity : 1000 + random.below(random.pick([20_000, 150_000, 500_000]));
    return name;
  };
  const compactsEvery = random.pick([Infinity, Infinity, 2, 12]);
  const agent = (depth) => {
    const name = `agent${Object.keys(models).length}`;
    const some = (counts, make) => Array.from({ length: random.pick(counts) }, make);
    models[name] = { name, way: random.pick(Object.keys(WAYS)), takesAdvice: random.below(2) === 0 };
    Object.assign(models[name], {
      awaited: some([0, 1, 1, 1, 2], command),
      left: [...some([0, 0, 1], () => 'npm run dev'), ...some([0, 0, 0, 1], command)],
      children: some(depth < 2 ? [0, 0, 0, 1, 2] : [0], () => agent(depth + 1)),
      rereads: compactsEvery === 2 ? random.below(8) : 0,
    });
    return name;
  };
  const [kind, root] = [random.pick(['interactive', 'interactive', 'headless']), agent(0)];
  models[root].hasGoal = kind === 'interactive' && random.below(3) === 0;
  return { generation: random.pick(GENERATIONS), kind, commands, compactsEvery, models, root };
}

/** One job alone, where nothing else can make up for what it costs. */
function* singleJobs() {
  const lengths = [3, 15, 25, 35, 45, 55, 65, 80, 100, 125, 145, 190, 300, 590, Infinity];
  for (const way of Object.keys(WAYS))
    for (const takesAdvice of [true, false])
      for (const [index, seconds] of lengths.entries())
        for (const kind of ['interactive', 'goal', 'headless']) {
          const commands = { 'make > 1.log': seconds * 1000 };
          const tasks = {
            awaited: Object.keys(commands),
            left: [],
            children: [],
            rereads: 0,
            hasGoal: kind === 'goal',
          };
          const models = { agent: { name: 'agent', way, takesAdvice, ...tasks } };
          yield { generation: GENERATIONS[index % 3], kind, commands, compactsEvery: Infinity, models, root: 'agent' };
        }
}

async function play(run, plan, isGuarded) {
  const world = new World(plan);
  world.models = Object.fromEntries(Object.entries(plan.models).map(([name, traits]) => [name, new Model(traits)]));
  if (isGuarded) world.host.load(plan.config);
  world.start(world.models[plan.root], plan.models[plan.root]);
  await run(() => world.hasExited, LIMIT_MS);
  const { requests, finished, isAtRest, answers } = world;
  world.hasExited = true;
  world.host.unload();
  return {
    requests,
    finished,
    isAtRest,
    facts: new Set(answers.join('\n').match(/RESULT of [^;\n"]+|REPORT of \w+/g)),
  };
}

function faults(plan, bare, guarded) {
  const things = Object.values(plan.models).flatMap(({ awaited, left, children }) => [
    ...awaited,
    ...left,
    ...children,
  ]);
  // A run that gets further than the bare one has more to pay for.
  const isSameWork = guarded.facts.size === bare.facts.size && guarded.finished <= bare.finished;
  const isCostly = isSameWork && guarded.requests > bare.requests + EXTRA_REQUESTS_EACH * things.length;
  return [
    ...[...bare.facts.difference(guarded.facts)].map((fact) => `loses ${fact}`),
    ...(guarded.isAtRest ? [] : ['never finishes']),
    ...(isCostly ? [`takes ${guarded.requests} requests for ${bare.requests}`] : []),
  ];
}

it('no session loses an answer or a result, hangs, or pays over three requests for each job or child', async (t) => {
  const run = virtualTime(t);
  const stderr = t.mock.method(console, 'error', () => {});
  const found = [];
  let gains = 0;
  const plans = [...Array.from({ length: SEEDS }, (_, index) => scenario(index + 1)), ...singleJobs()];
  for (const [index, plan] of plans.entries()) {
    const [bare, guarded] = [await play(run, plan, false), await play(run, plan, true)];
    gains += Number(guarded.facts.size > bare.facts.size || guarded.requests < bare.requests);
    found.push(...faults(plan, bare, guarded).map((fault) => `seed ${index + 1} ${fault}: ${JSON.stringify(plan)}`));
  }
  assert.ok(found.length === 0, found.join('\n'));
  assert.deepEqual(
    stderr.mock.calls.flatMap((call) => call.arguments).filter((line) => /going on without|unguarded/.test(line)),
    [],
  );
  assert.ok(gains > SEEDS / 3, `the guard gained in only ${gains} sessions`);
});
