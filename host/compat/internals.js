// The parts of the host that this folder uses although no host promises them. Each use tests for its part and
// does without it. The status names those that are missing.

import { commandsAreJobs } from './jobs.js';
import { longestCommandMs, programLimits } from './limits.js';
import { unproxied } from './registry.js';
import { ownEvents } from './session-log.js';

/** @import { Mount } from '../mount.js' */

/** @param {Mount} mount */
export function missingInternals(mount) {
  const { ctx, agents } = mount;
  const [jobs, agent] = [ctx.get('jobs'), agents.any()];
  const methods = commandsAreJobs(jobs)
    ? ['jobs.wait', 'jobs.read', 'shell.execute']
    : ['shell.run', 'subprocess.spawn', 'subagents.start', 'tools.markCanonical'];
  const hasMethod = (/** @type {string} */ path) => {
    const [service, method] = path.split('.');
    return !ctx.get(service) || typeof unproxied(ctx.get(service))[method] === 'function';
  };
  const found = {
    'registry.values': ctx.registry?.values,
    'fiber.uid': ctx.fiber?.uid,
    'cordis.original': !jobs || unproxied(jobs) !== jobs,
    'session log': !agent || ownEvents(agent.session),
    'inbox.prepend': !agent || agent.inbox.prepend,
    'shell.config': !ctx.get('shell') || longestCommandMs(mount),
    'program deadline': !(ctx.get('codeRuntime') ?? ctx.get('ptcRuntime')) || programLimits(mount),
    ...Object.fromEntries(methods.map((path) => [path, hasMethod(path)])),
  };
  return [...Object.entries(found).flatMap(([name, part]) => (part ? [] : [name])), ...mount.foundMissing];
}
