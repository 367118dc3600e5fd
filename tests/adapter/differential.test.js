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
/** `shorten` spends a job's budget in this many waits before it refuses any. */
const SHORTENED_WAITS = 2;
const LIMIT_MS = 12 * 3_600_000;
/** A request that is under way, and then the time before a command is moved. */
const HEARD_WITHIN_MS = 4000;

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

/** The same sessions with calls that block, a person who writes, and the settings that change how waiting goes. */
function withBlockingCalls(plan, seed) {
  const random = seeded(seed + 1_000_000);
  for (const model of Object.values(plan.models)) {
    model.foreground = model.awaited.splice(0, random.below(3));
    model.delegation = random.pick(['ends its turn', plan.generation === 'rc.8' ? 'blocks' : 'wait_agent']);
  }
  const person = { how: random.pick(['steer', 'followup']), atMs: 1000 + random.below(random.pick([20_000, 200_000])) };
  const config = { longWaits: random.pick(['refuse', 'shorten', 'hold']), wakeOnOutput: random.pick([[], ['^ready']]) };
  return { ...plan, config, person: plan.kind === 'interactive' && random.below(4) > 0 ? person : undefined };
}

function asJobs(plan) {
  const inBackground = (model) => ({ ...model, awaited: [...model.foreground, ...model.awaited], foreground: [] });
  const models = Object.entries(plan.models).map(([name, model]) => [name, inBackground(model)]);
  return { ...plan, models: Object.fromEntries(models) };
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
  if (isGuarded) world.host.load({ runReport: 'off', ...plan.config });
  world.start(world.models[plan.root], plan.models[plan.root]);
  if (plan.person) world.personWrites(plan.person);
  await run(() => world.hasExited, LIMIT_MS);
  const { requests, finished, isAtRest, answers, heardAfterMs, overtakes } = world;
  world.hasExited = true;
  world.host.unload();
  return {
    requests,
    finished,
    isAtRest,
    heardAfterMs,
    overtakes,
    facts: new Set(answers.join('\n').match(/RESULT of [^;\n"]+|REPORT of \w+/g)),
  };
}

function faults(plan, bare, guarded) {
  const things = Object.values(plan.models).flatMap(({ awaited, left, children, foreground = [] }) => [
    ...foreground,
    ...awaited,
    ...left,
    ...children,
  ]);
  // A run that gets further than the bare one has more to pay for.
  const isSameWork = guarded.facts.size === bare.facts.size && guarded.finished <= bare.finished;
  const each = EXTRA_REQUESTS_EACH + (plan.config?.longWaits === 'shorten' ? SHORTENED_WAITS : 0);
  const allowance = plan.extraRequests ?? each * (things.length + Number(!!plan.person));
  const isCostly = isSameWork && guarded.requests > bare.requests + allowance;
  const isUnheard =
    plan.person && !(guarded.heardAfterMs <= (plan.person.how === 'steer' ? HEARD_WITHIN_MS : LIMIT_MS));
  return [
    ...[...bare.facts.difference(guarded.facts)].map((fact) => `loses ${fact}`),
    ...(guarded.isAtRest ? [] : ['never finishes']),
    ...(guarded.overtakes > 0 ? ['lets a call overtake a command'] : []),
    ...(isUnheard ? [`hears the person after ${guarded.heardAfterMs} ms`] : []),
    ...(isCostly ? [`takes ${guarded.requests} requests for ${bare.requests}`] : []),
  ];
}

/** Fails on any fault, and gives the number of sessions that did better with the guard. */
async function sweep(t, plans) {
  const run = virtualTime(t);
  const stderr = t.mock.method(console, 'error', () => {});
  const found = [];
  let gains = 0;
  for (const [index, plan] of plans.entries()) {
    const [bare, guarded] = [await play(run, plan, false), await play(run, plan, true)];
    // A call that is moved for the person is waited on as a job, which costs this model what a job costs it.
    if (plan.person) bare.requests = Math.max(bare.requests, (await play(run, asJobs(plan), false)).requests);
    const isHeardSooner = guarded.heardAfterMs < bare.heardAfterMs;
    gains += Number(guarded.facts.size > bare.facts.size || guarded.requests < bare.requests || isHeardSooner);
    found.push(...faults(plan, bare, guarded).map((fault) => `seed ${index + 1} ${fault}: ${JSON.stringify(plan)}`));
  }
  assert.ok(found.length === 0, found.join('\n'));
  assert.deepEqual(
    stderr.mock.calls.flatMap((call) => call.arguments).filter((line) => /going on without|unguarded/.test(line)),
    [],
  );
  return gains;
}

const seeds = Array.from({ length: SEEDS }, (_, index) => index + 1);

it('no session loses an answer or a result, hangs, or pays over three requests for each job or child', async (t) => {
  const gains = await sweep(t, [...seeds.map(scenario), ...singleJobs()]);
  assert.ok(gains > SEEDS / 3, `the guard gained in only ${gains} sessions`);
});

it('nor does one whose calls block, where a person who steers is heard at once and nothing overtakes', async (t) => {
  const gains = await sweep(
    t,
    seeds.map((seed) => withBlockingCalls(scenario(seed), seed)),
  );
  assert.ok(gains > SEEDS / 3, `the guard gained in only ${gains} sessions`);
});

it('with longWaits: hold, waiting never costs a request more than on the bare host', async (t) => {
  const waiting = [...singleJobs()].filter(({ models }) => /wait|sleeps/.test(models.agent.way));
  const gains = await sweep(
    t,
    waiting.map((plan) => ({ ...plan, config: { longWaits: 'hold' }, extraRequests: 0 })),
  );
  assert.ok(gains > waiting.length / 3, `the guard gained in only ${gains} sessions`);
});
