// The sessions of the differential test. A plan is plain JSON: `commands.js` and `model.js` say what its parts mean.

import { readFileSync } from 'node:fs';

import { seeded } from '../../seeded.js';
import { GENERATIONS } from '../support/fake-host.js';
import { ERRANDS, SERVER } from './commands.js';
import { VOICES, WAYS } from './model.js';

/** Commands that end like any other, although their names suggest a server. */
const MISLEADING_NAMES = ['make server', 'npm run dev:db:push', 'make start-migration', 'python server_migration.py'];
const PLUGINS = [['redacts text', 'redacts values'], ['blocks'], ['corrects'], ['injects']];

/** A tree of agents with jobs that end, hang or serve. */
function withJobs(seed) {
  const random = seeded(seed);
  const oneIn = (count) => random.below(count) === 0;
  const some = (counts, make) => Array.from({ length: random.pick(counts) }, make);
  const [commands, models] = [{ [SERVER]: { id: 0, prints: 'progress' } }, {}];
  const command = () => {
    const id = Object.keys(commands).length;
    const name = (oneIn(8) && MISLEADING_NAMES.find((one) => !commands[one] && oneIn(2))) || `make > ${id}.log`;
    commands[name] = {
      id,
      ms: oneIn(6) ? undefined : 1000 + random.below(random.pick([20_000, 150_000, 500_000])),
      ...random.pick([{}, {}, {}, { prints: 'progress' }, { prints: 'secret' }, { prints: 'confidential' }]),
      ...(oneIn(5) && { lines: random.pick([30, 100]) }),
    };
    return name;
  };
  const compactsEvery = random.pick([undefined, undefined, 2, 12]);
  const agent = (depth, mayAsk) => {
    const [name, together] = [`agent${Object.keys(models).length}`, oneIn(8)];
    const way = random.pick(Object.keys(WAYS));
    models[name] = { way, takesAdvice: oneIn(2), together };
    Object.assign(models[name], {
      voice: random.below(VOICES.length),
      awaited: some(together ? [2, 3, 5] : [0, 1, 1, 1, 2], command),
      left: [...some([0, 0, 1], () => SERVER), ...some([0, 0, 0, 1], command)],
      // Stored plans have the subagents that write to a parent that sleeps, one of them with a known gap.
      children: some(depth < 2 ? [0, 0, 0, 1, 2] : [0], () => agent(depth + 1, way !== 'sleeps and looks')),
      rereads: compactsEvery === 2 ? random.below(8) : 0,
      asks: mayAsk && oneIn(4),
      errand: oneIn(10) ? random.pick(Object.keys(ERRANDS)) : undefined,
      fails: oneIn(10)
        ? { at: random.pick(['report', 'reminder']), how: random.pick(['error', 'max-tokens']) }
        : undefined,
    });
    return name;
  };
  const [kind, root] = [random.pick(['interactive', 'interactive', 'headless']), agent(0)];
  if (kind === 'interactive' && oneIn(3))
    Object.assign(models[root], { hasGoal: true }, random.pick([{}, {}, {}, { batches: 13 }, { chapters: 8 }]));
  if (oneIn(6))
    models[root].poll = random.pick([
      'time stamp',
      'restart',
      'checks',
      kind === 'headless' ? 'quick checks' : 'checks',
    ]);
  const plugins = PLUGINS.flatMap((choices) => (oneIn(3) ? [random.pick(choices)] : []));
  // A stored plan with a known gap has a model that polls beside this plugin.
  if (oneIn(10) && Object.values(models).every(({ way }) => way !== 'polls')) plugins.push('denies own calls');
  return {
    ...{ generation: random.pick(GENERATIONS), kind, root, models, commands, compactsEvery },
    ...{ outsideMs: random.below(1_200_000), plugins, guardLoadsFirst: oneIn(2) },
  };
}

/** The same sessions with calls that block, a person who writes, and the settings that change how waiting goes. */
function withBlockingCalls(seed) {
  const [plan, random] = [withJobs(seed), seeded(seed + 1_000_000)];
  for (const model of Object.values(plan.models)) {
    model.foreground = model.awaited.splice(0, random.below(3));
    model.ships = random.below(3) === 0;
    model.delegation = random.pick(['ends its turn', plan.generation === 'rc.8' ? 'blocks' : 'wait_agent']);
  }
  const person = {
    how: random.pick(['steer', 'followup']),
    atMs: 1000 + random.below(random.pick([20_000, 200_000])),
    thenStops: random.below(6) === 0 && !plan.models[plan.root].hasGoal,
  };
  // A model that ends its turn for the person is woken by each other job, and must make again what it had sent along.
  // The stored plans with a known gap show what that costs.
  const { awaited, foreground, left, children, ships } = plan.models[plan.root];
  const [job, ...others] = [...awaited, ...foreground, ...left, ...children];
  const isSimple =
    others.length === 0 && plan.commands[job]?.ms && !ships && !plan.plugins.includes('denies own calls');
  plan.models[plan.root].staysFree = Boolean(isSimple);
  const config = { longWaits: random.pick(['refuse', 'shorten', 'hold']) };
  // After a turn that fails, the bare host never reads a queued message, so there would be nothing to compare.
  const hasPerson = plan.kind === 'interactive' && plan.models[plan.root].fails?.at !== 'report' && random.below(4) > 0;
  return { ...plan, config, person: hasPerson ? person : undefined };
}

/** The kinds of plan that are made from a seed. */
export const SEEDED = { jobs: withJobs, blocking: withBlockingCalls };

/** Plans that few seeds reach, or that once showed a fault. Each has a `name`, and a few have a `knownGap`: a fault that remains. */
export const storedPlans = () =>
  readFileSync(new URL('stored-plans.jsonl', import.meta.url), 'utf8')
    .trim()
    .split(/\r?\n/)
    .map((line) => JSON.parse(line));

/** One agent alone with `shards` jobs, where nothing else can make up for what they cost. No `seconds` is a hang. */
export function oneAgent({ seconds, shards = 1, kind = 'interactive', generation = 'rc.8', ...traits }) {
  const work = (_, id) => [`make > ${id}.log`, { id, ms: seconds && (seconds + id) * 1000 }];
  const commands = Object.fromEntries(Array.from({ length: shards }, work));
  const agent = { awaited: Object.keys(commands), together: shards > 1, hasGoal: kind === 'goal', ...traits };
  return { generation, kind, root: 'agent', models: { agent }, commands };
}

export function* singleJobs() {
  const lengths = [3, 15, 25, 35, 45, 55, 65, 80, 100, 125, 145, 190, 300, 590, undefined];
  for (const way of Object.keys(WAYS))
    for (const takesAdvice of [true, false])
      for (const [index, seconds] of lengths.entries())
        for (const kind of ['interactive', 'goal', 'headless'])
          yield oneAgent({ way, takesAdvice, seconds, kind, generation: GENERATIONS[index % 3] });
}
