// The seeded sessions of the differential test.

import { seeded } from '../../seeded.js';
import { GENERATIONS } from '../support/fake-host.js';
import { VOICES, WAYS } from './model.js';

/** A tree of agents with jobs that end, hang or serve. */
export function withJobs(seed) {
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
      voice: random.below(VOICES.length),
      awaited: some([0, 1, 1, 1, 2], command),
      left: [...some([0, 0, 1], () => 'npm run dev'), ...some([0, 0, 0, 1], command)],
      children: some(depth < 2 ? [0, 0, 0, 1, 2] : [0], () => agent(depth + 1)),
      rereads: compactsEvery === 2 ? random.below(8) : 0,
    });
    return name;
  };
  const [kind, root] = [random.pick(['interactive', 'interactive', 'headless']), agent(0)];
  models[root].hasGoal = kind === 'interactive' && random.below(3) === 0;
  models[root].pollsOutside = random.below(8) === 0;
  const outsideMs = random.below(1_200_000);
  return { seed, generation: random.pick(GENERATIONS), kind, commands, compactsEvery, outsideMs, models, root };
}

/** The same sessions with calls that block, a person who writes, and the settings that change how waiting goes. */
export function withBlockingCalls(seed) {
  const [plan, random] = [withJobs(seed), seeded(seed + 1_000_000)];
  for (const model of Object.values(plan.models)) {
    model.foreground = model.awaited.splice(0, random.below(3));
    model.delegation = random.pick(['ends its turn', plan.generation === 'rc.8' ? 'blocks' : 'wait_agent']);
  }
  const person = { how: random.pick(['steer', 'followup']), atMs: 1000 + random.below(random.pick([20_000, 200_000])) };
  const config = { longWaits: random.pick(['refuse', 'shorten', 'hold']) };
  return { ...plan, config, person: plan.kind === 'interactive' && random.below(4) > 0 ? person : undefined };
}

/** One job alone, where nothing else can make up for what it costs. */
export function singleJob({ way, takesAdvice, seconds, kind, generation = 'rc.8', ...more }) {
  const commands = { 'make > 1.log': seconds * 1000 };
  const tasks = { awaited: Object.keys(commands), left: [], children: [], rereads: 0, hasGoal: kind === 'goal' };
  const models = { agent: { name: 'agent', way, takesAdvice, ...tasks, ...more } };
  return { generation, kind, commands, compactsEvery: Infinity, models, root: 'agent' };
}

export function* singleJobs() {
  const lengths = [3, 15, 25, 35, 45, 55, 65, 80, 100, 125, 145, 190, 300, 590, Infinity];
  for (const way of Object.keys(WAYS))
    for (const takesAdvice of [true, false])
      for (const [index, seconds] of lengths.entries())
        for (const kind of ['interactive', 'goal', 'headless'])
          yield singleJob({ way, takesAdvice, seconds, kind, generation: GENERATIONS[index % 3] });
}
