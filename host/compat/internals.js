// Lists the host's private APIs that this folder uses and cannot find, so that the status can name them. The code that
// uses one tests for it first, and works without it.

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
