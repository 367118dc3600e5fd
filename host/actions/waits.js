// Waits on the model's behalf, so that a wait can be shortened, lengthened or interrupted.
// The host's own tool then gives the result, and a job's notice is left as it was.

import { setTimeout as sleep } from 'node:timers/promises';

import { MAX_TIMER_MS } from '../clock.js';
import { withField } from '../compat/exec.js';
import { jobCaller } from '../compat/jobs.js';
import { settleTerminalWait } from '../compat/terminals.js';
import { followReads } from '../compat/unread-output.js';
import { ownCall } from './own-calls.js';

/** @import { Mount } from '../mount.js' */
/** @import { Agent, Exec, ToolResult } from '../types.js' */
/** @import { Call } from '../hooks/tools.js' */
/** @import { Named } from './index.js' */

/** @typedef {Named<'wait' | 'sleep' | 'abortableWait' | 'terminalWait'>} Wait */
/** @typedef {() => Promise<ToolResult>} Next */

/** A terminal's wait can be ended only between its writes, so that is tried again at this interval until it works. */
const TERMINAL_RETRY_MS = 20;

/**
 * @param {number} ms
 * @param {AbortSignal} signal ends it early
 */
const delay = (ms, signal) => sleep(Math.min(ms, MAX_TIMER_MS), undefined, { signal }).catch(() => {});

/** @type {Map<AbortController, Agent>} Ends each wait that is under way. Waits go on through a reload of the plugin. */
const underway = new Map();
/** @type {WeakMap<Agent, number>} */
const interruptions = new WeakMap();

/**
 * How often the core has ended this agent's waits. It may do so after it has let a call through and before that call
 * has begun to wait, so each call notes this count, and does not wait if the count has risen since.
 * @param {Agent} agent
 */
export const countInterruptions = (agent) => interruptions.get(agent) ?? 0;

/** @param {Agent} agent */
export function endWaits(agent) {
  interruptions.set(agent, countInterruptions(agent) + 1);
  for (const [ending, waiter] of underway) if (waiter === agent) ending.abort();
}

/**
 * Does a call's waiting in the way that the action names, and notes in the call how long that took.
 * @type {(mount: Mount, call: Call, action: Wait, next: Next) => Promise<ToolResult>}
 */
export function waitFor(mount, call, action, next) {
  const began = performance.now();
  return interruptible(call, 'atOnce' in action && action.atOnce, (interrupted) => {
    if (action.do === 'wait') return waitOnJob(mount, call, action, interrupted, next);
    if (action.do === 'sleep') return sleepInstead(mount, call.exec, action, interrupted, next);
    if (action.do === 'abortableWait') return runAbortably(mount, call.exec, action.value, interrupted, next);
    return waitOnTerminal(mount, call.agent, action.terminal, interrupted, next);
  }).finally(() => (call.waitedMs = Math.round(performance.now() - began)));
}

/**
 * Runs a call, and then runs it again for as long as the core says so. The call ends with the last whole result.
 * @param {Mount} mount
 * @param {Call} call
 * @param {(result: ToolResult) => Named<'repeat'> | undefined} ask gives the core each result
 * @param {Next} next
 */
export async function repeatCall(mount, call, ask, next) {
  const { agent, exec } = call;
  let last = await next();
  const again = async (/** @type {AbortSignal} */ interrupted) => {
    for (let order = ask(last); order; order = ask(last)) {
      await delay(order.afterMs, interrupted);
      if (interrupted.aborted || mount.closed) return;
      // Only Stop aborts a repeat that is running, because that resets a persistent shell.
      const { name, signal } = exec;
      const changed = { ...exec.arguments, ...Object(order.arguments) };
      const result = await ownCall(mount, { agent, name, arguments: changed, signal });
      if (!result || signal.aborted) return;
      last = result.raw;
    }
  };
  await interruptible(call, false, again).catch((error) => mount.report('polling', error));
  return last;
}

/**
 * Gives `work` a signal that aborts when the core ends the agent's waits, or when the call itself is aborted.
 * @template T
 * @param {Call} call
 * @param {boolean} endsAtOnce
 * @param {(interrupted: AbortSignal) => Promise<T>} work
 */
async function interruptible({ exec, agent, interruptionsBefore }, endsAtOnce, work) {
  const ending = new AbortController();
  if (endsAtOnce || countInterruptions(agent) > interruptionsBefore) ending.abort();
  underway.set(ending, agent);
  try {
    return await work(AbortSignal.any([ending.signal, exec.signal]));
  } finally {
    underway.delete(ending);
  }
}

/**
 * Blocks until the job ends, the time is up or the turn is paused. Then the host's tool reads the job without waiting.
 * @type {(mount: Mount, call: Call, action: Named<'wait'>, interrupted: AbortSignal, next: Next) =>
 *   Promise<ToolResult>}
 */
async function waitOnJob(mount, call, { job, ms, read, pauseAfterMs }, interrupted, next) {
  const { agent, exec } = call;
  const [jobs, began] = [mount.ctx.get('jobs'), performance.now()];
  const blockUntil = async (/** @type {number} */ afterMs) => {
    const leftMs = Math.min(Math.ceil(began + afterMs - performance.now()), MAX_TIMER_MS);
    if (leftMs <= 0 || interrupted.aborted) return;
    await jobs.wait(job, leftMs, jobCaller(jobs, agent), interrupted).catch((/** @type {unknown} */ error) => {
      if (!interrupted.aborted) throw error;
    });
  };
  // The core gives a wait no time at all if a message that would end it has already come.
  const isCutShort = () => interrupted.aborted || ms === 0;
  let isPaused = false;
  try {
    await blockUntil(pauseAfterMs ?? ms);
    const isPauseDue = typeof pauseAfterMs === 'number' && (pauseAfterMs < ms || isCutShort());
    if (isPauseDue && !exec.signal.aborted && jobs.get(job, jobCaller(jobs, agent)).status === 'running') {
      isPaused = await mount.pauses.offer(call, job);
      if (!isPaused) await blockUntil(ms);
    }
  } catch (error) {
    // The host's own tool can still make the wait, as the model asked for it.
    return (mount.report('interruptible waits', error), next());
  }
  const reads = isPaused || isCutShort() ? followReads(mount, agent, job) : undefined;
  return withField(mount, exec, 'arguments', read, next).finally(() => reads?.end());
}

/**
 * Takes the sleep out of a call, and does it here, where it can be interrupted.
 * @type {(mount: Mount, exec: Exec, action: Named<'sleep'>, interrupted: AbortSignal, next: Next) =>
 *   Promise<ToolResult>}
 */
function sleepInstead(mount, exec, { ms, arguments: changed }, interrupted, next) {
  return withField(mount, exec, 'arguments', { ...exec.arguments, ...Object(changed) }, async (isChanged) => {
    if (isChanged) await delay(ms, interrupted);
    return next();
  });
}

/**
 * Aborts the tool at an interruption, and gives `value` in place of the error that this causes.
 * @type {(mount: Mount, exec: Exec, value: unknown, interrupted: AbortSignal, next: Next) => Promise<ToolResult>}
 */
async function runAbortably(mount, exec, value, interrupted, next) {
  const result = await withField(mount, exec, 'signal', interrupted, next);
  const wasEndedByGuard = result.isError && interrupted.aborted && !exec.signal.aborted;
  return wasEndedByGuard ? { isError: false, value, content: [] } : result;
}

/**
 * Lets the tool wait on a terminal, and at an interruption ends that wait as its timeout would.
 * @type {(mount: Mount, agent: Agent, terminal: string, interrupted: AbortSignal, next: Next) => Promise<ToolResult>}
 */
async function waitOnTerminal(mount, agent, terminal, interrupted, next) {
  /** @type {NodeJS.Timeout | undefined} */
  let retry;
  const settle = () => mount.attempt('interruptible waits', () => settleTerminalWait(mount, agent, terminal));
  const begin = () => (retry = setInterval(settle, TERMINAL_RETRY_MS));
  if (interrupted.aborted) begin();
  else interrupted.addEventListener('abort', begin);
  try {
    return await next();
  } finally {
    interrupted.removeEventListener('abort', begin);
    clearInterval(retry);
  }
}
