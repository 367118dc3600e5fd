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
  const agent = (depth) => {
    const [name, together] = [`agent${Object.keys(models).length}`, oneIn(8)];
    models[name] = { way: random.pick(Object.keys(WAYS)), takesAdvice: oneIn(2), together };
    Object.assign(models[name], {
      voice: random.below(VOICES.length),
      awaited: some(together ? [2, 3, 5] : [0, 1, 1, 1, 2], command),
      left: [...some([0, 0, 1], () => SERVER), ...some([0, 0, 0, 1], command)],
      children: some(depth < 2 ? [0, 0, 0, 1, 2] : [0], () => agent(depth + 1)),
      rereads: compactsEvery === 2 ? random.below(8) : 0,
      asks: depth > 0 && oneIn(4),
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
  if (oneIn(10)) plugins.push('denies own calls');
  return {
    generation: random.pick(GENERATIONS),
    kind,
    root,
    models,
    commands,
    compactsEvery,
    outsideMs: random.below(1_200_000),
    plugins,
    guardLoadsFirst: oneIn(2),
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
  plan.models[plan.root].staysFree = true;
  const config = { longWaits: random.pick(['refuse', 'shorten', 'hold']) };
  // After a turn that fails, the bare host never reads a queued message, so there would be nothing to compare.
  const hasPerson = plan.kind === 'interactive' && plan.models[plan.root].fails?.at !== 'report' && random.below(4) > 0;
  return { ...plan, config, person: hasPerson ? person : undefined };
}

/**
 * In a few situations the guard takes more requests than the checks allow, and cannot help it. Each has a stored plan
 * that asserts its cost. A seeded plan is steered around them here, so that no check needs an exception.
 */
function withoutKnownGaps(plan) {
  const [models, root] = [Object.values(plan.models), plan.models[plan.root]];
  // Where the guard cannot read a job, a model that it has stopped for polling needs a request for that.
  if (models.some(({ way }) => way === 'polls'))
    plan.plugins = plan.plugins.filter((name) => name !== 'denies own calls');

  // A message that ends a sleep parts the notices that the rest of that sleep would have gathered.
  for (const sleeper of models.filter(({ way }) => way === 'sleeps and looks')) {
    sleeper.together = false;
    for (const child of sleeper.children) plan.models[child].asks = false;
  }

  // It also shifts the later sleeps, which end early only once all the agent's work has finished.
  if (plan.person && root.way === 'sleeps and looks') {
    plan.person.how = 'steer';
    root.staysFree = false;
    root.left = root.left.filter((command) => command === SERVER);
  }

  // Beside other jobs, the model has to wait on a subagent that was moved, and no wait lasts beyond ten minutes.
  const hasJobs = ({ awaited, left }) => [...awaited, ...left].some((command) => command !== SERVER);
  for (const model of models.filter(hasJobs)) if (model.delegation === 'blocks') model.delegation = 'ends its turn';

  // A reminder of a job delays its subagent by a request, so `wait_agent` may see it end apart from another one.
  const leavesJob = (child) => plan.models[child].left.some((command) => command !== SERVER);
  for (const model of models.filter(({ children }) => children.length > 1 && children.some(leavesJob)))
    if (model.delegation === 'wait_agent') model.delegation = 'ends its turn';

  // A model that ends its turn for the person is woken by each other job, must make again the calls that it had sent
  // along, and must read an output that the guard cannot. So must one whose job ends just as it gives way to the person.
  const [job, ...others] = [...root.awaited, ...(root.foreground ?? []), ...root.left, ...root.children];
  const hasOneJob = others.length === 0 && plan.commands[job]?.ms !== undefined;
  root.staysFree &&= hasOneJob && !root.ships && !plan.plugins.includes('denies own calls');
  if (root.delegation === 'blocks' && plan.plugins.includes('denies own calls')) root.delegation = 'ends its turn';
  root.givesWayAtOnce = true;
  return plan;
}

/** The kinds of plan that are made from a seed. */
export const SEEDED = {
  jobs: (seed) => withoutKnownGaps(withJobs(seed)),
  blocking: (seed) => withoutKnownGaps(withBlockingCalls(seed)),
};

/** Plans that few seeds reach, or that once showed a fault. Each has a `name`. A `knownGap` is a fault that remains. */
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
