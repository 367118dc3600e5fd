// Passes on what jobs print, for `wakeOnOutput`. Peeking leaves the output for the model to read.

import { canPeek } from '../compat/jobs.js';

/** @import { Mount } from '../mount.js' */

/**
 * @param {Mount} mount
 * @param {any} jobs
 */
export function watchOutput(mount, jobs) {
  if (!canPeek(jobs)) return;
  /** @type {Map<string, number>} How far each running job has been read. */
  const offsets = new Map();
  // Output from before this load is skipped, because the previous load has already scanned it.
  for (const agent of mount.ctx.get('agents')?.list?.() ?? []) {
    for (const job of jobs.list(agent.id)) if (job.status === 'running') offsets.set(job.id, job.output.total);
  }
  /** @param {any} event */
  const onEvent = ({ type, id, owner, job }) => {
    if (type === 'registered') offsets.set(job.id, 0);
    else if (type === 'settled') offsets.delete(job.id);
    const offset = type === 'output' ? offsets.get(id) : undefined;
    if (offset === undefined || !mount.agents.guards(mount.agents.byId(owner))) return;
    const { chunks, next } = jobs.readAt(id, offset, owner);
    offsets.set(id, next);
    for (const { text, channel = '' } of chunks) mount.send(owner, { output: { job: id, stream: channel, text } });
  };
  const listener = (/** @type {unknown} */ event) => void mount.attempt('waking on output', () => onEvent(event));
  mount.ctx.effect(() => jobs.events.subscribe({ owners: 'all' }, listener));
}
