// Hides the differences between the job services of hosts 0.1 and 0.2.

import { configsFor, unproxied } from './registry.js';

/** @import { Agent } from '../types.js' */
/** @import { Mount } from '../mount.js' */

/** @param {any} jobs */
const hasEvents = (jobs) => typeof jobs?.events?.subscribe === 'function';

/**
 * How the job service wants its caller named: host 0.1 takes the agent, and host 0.2 its id.
 * @param {any} jobs
 * @param {Agent} agent
 */
export const jobCaller = (jobs, agent) => (hasEvents(jobs) ? agent.id : agent);

/** @param {any} jobs */
export const canPeek = (jobs) => hasEvents(jobs) && typeof jobs.readAt === 'function';

/**
 * From host 0.2 on, a foreground command is a job from its start, and is removed at its end.
 * @param {any} jobs
 */
export const commandsAreJobs = (jobs) => typeof jobs?.remove === 'function';

/**
 * @param {any} job
 * @returns {string | undefined}
 */
export const ownerOf = (job) => job?.owner ?? job?.ownerSession;

/**
 * @param {any} jobs
 * @param {(job: unknown) => void} listener
 * @returns {unknown} the function that ends the subscription, if the host gives one
 */
export function onSettled(jobs, listener) {
  const onEvent = (/** @type {any} */ event) => event.type === 'settled' && listener(event.job);
  return hasEvents(jobs) ? jobs.events.subscribe({ owners: 'all' }, onEvent) : jobs.onJobDone?.(listener);
}

/**
 * Kills a job without waking its agent. It waits on the job first, since no host sends a notice for such a job.
 * @param {Mount} mount
 * @param {Agent} agent
 * @param {string} id
 */
export function killQuietly(mount, agent, id) {
  const jobs = mount.ctx.get('jobs');
  const caller = jobCaller(jobs, agent);
  jobs.wait(id, 60_000, caller, new AbortController().signal).catch(() => {});
  jobs.kill(id, caller, 'stopped by the user');
}

/**
 * Later hosts do not show the job tools of an agent that has only programs, though its programs can call them.
 * @param {Mount} mount
 * @param {Agent} agent
 */
export function hasJobTools(mount, agent) {
  const { jobTool, programTool, shellTools } = mount.setup;
  const tools = mount.ctx.get('tools');
  const has = (/** @type {string} */ name) => !!tools.get(name, agent);
  if (!tools?.get || has(jobTool)) return true;
  return has(programTool) && !shellTools.some(has) && configsFor(mount, agent, 'tool-jobs').length > 0;
}

/**
 * Whether host 0.1 would start another job for this agent.
 * @param {any} jobs
 * @param {Agent} agent
 */
export function hasRoomForJob(jobs, agent) {
  /** @type {{status: string}[]} */
  const listed = jobs.list(agent);
  const active = listed.filter((job) => ownerOf(job) && /running|stopping/.test(job.status));
  return active.length < (unproxied(jobs).maxConcurrentJobsPerOwner ?? Infinity);
}
