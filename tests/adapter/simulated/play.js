// Plays one planned session to its end, with the guard or on the bare host.

import { reportAtExit } from '../../../host/actions/report.js';
import { loadAddon } from '../../../host/addon.js';
import { Model } from './model.js';
import { virtualTime } from './time.js';
import { World } from './world.js';

const LIMIT_MS = 12 * 3_600_000;

/** Gives `play(plan, config)`, which leaves the guard out if there is no config. */
export function player(test) {
  const run = virtualTime(test);
  const { prototype } = loadAddon().Guard;
  const { handle } = prototype;
  let report;
  // The adapter prints the run report only when the process exits, so it is taken from the core's reply.
  prototype.handle = function (...args) {
    const reply = handle.apply(this, args);
    if (reply.includes('"do":"report"'))
      report = JSON.parse(JSON.parse(reply).findLast((one) => one.do === 'report').text);
    return reply;
  };
  test.after(() => ((prototype.handle = handle), reportAtExit({ text: '', exitCode: 0 })));

  return async (plan, config) => {
    report = undefined;
    const knownHangs = plan.keepsAgents
      ? Object.keys(plan.commands).filter((name) => plan.commands[name] === Infinity)
      : undefined;
    const world = new World(plan);
    world.models = Object.fromEntries(
      Object.entries(plan.models).map(([name, traits]) => [name, new Model({ ...traits, knownHangs })]),
    );
    if (config) world.host.load({ runReport: 'json', ...config });
    world.start(world.models[plan.root], plan.models[plan.root]);
    if (plan.person) world.personWrites(plan.person);
    await run(() => world.hasExited, LIMIT_MS);
    world.hasDroppedWork ||= world.root.model.isUnfinished;
    const outcome = { ...world, isAtRest: world.isAtRest, earlierAnswers: report?.waitGuard.earlierAnswers ?? [] };
    world.hasExited = true;
    world.host.unload();
    return outcome;
  };
}
