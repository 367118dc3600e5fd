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
/** @import { Named } from './index.js' */

/**
 * A call that the core has let through.
 * @typedef {object} Admission
 * @property {Agent} agent
 * @property {string} id the core's name for the call
 * @property {string[]} hints the texts to add to its result
 * @property {number} interruptionsBefore how often the agent's waits had been ended by then
 * @property {number} [waitedMs]
 */
/** @typedef {Named<'wait' | 'sleep' | 'abortableWait' | 'terminalWait'>} Wait */
/** @typedef {() => Promise<ToolResult>} Next */

/** A terminal's wait can be ended only between its writes. */
const TERMINAL_RETRY_MS = 20;

/**
 * @param {number} ms
 * @param {AbortSignal} signal ends it early
 */
const delay = (ms, signal) => sleep(Math.min(ms, MAX_TIMER_MS), undefined, { signal }).catch(() => {});

/** @type {Map<AbortController, Agent>} Waits go on through a reload of the plugin. */
const underway = new Map();
/** @type {WeakMap<Agent, number>} These are counted, as one may come between a call's admission and its start. */
const interruptions = new WeakMap();

export class Waits {
  #mount;

  /** @param {Mount} mount */
  constructor(mount) {
    this.#mount = mount;
  }

  /**
   * Notes the moment at which the core let a call through. A later `end` then counts for that call.
   * @type {(agent: Agent, id: string, hints: string[]) => Admission}
   */
  admit(agent, id, hints) {
    return { agent, id, hints, interruptionsBefore: interruptions.get(agent) ?? 0 };
  }

  /** @param {Agent} agent */
  end(agent) {
    interruptions.set(agent, (interruptions.get(agent) ?? 0) + 1);
    for (const [ending, waiter] of underway) if (waiter === agent) ending.abort();
  }

  /**
   * @param {Exec} exec
   * @param {Admission} admission
   * @param {Wait} action
   * @param {Next} next
   */
  run(exec, admission, action, next) {
    const [{ agent }, began] = [admission, performance.now()];
    return this.#interruptible(exec, admission, 'atOnce' in action && action.atOnce, (interrupted) => {
      if (action.do === 'wait') return this.#onJob(exec, admission, action, interrupted, next);
      if (action.do === 'sleep') return this.#inPlaceOfSleep(exec, action, interrupted, next);
      if (action.do === 'abortableWait') return this.#abortable(exec, action.value, interrupted, next);
      return this.#onTerminal(agent, action.terminal, interrupted, next);
    }).finally(() => (admission.waitedMs = Math.round(performance.now() - began)));
  }

  /**
   * Runs a look, and then again for as long as the core says so. The call ends with the last whole result.
   * @param {Exec} exec
   * @param {Admission} admission
   * @param {(result: ToolResult) => Named<'repeat'> | undefined} ask
   * @param {Next} next
   */
  async repeat(exec, admission, ask, next) {
    let last = await next();
    const { agent } = admission;
    const again = async (/** @type {AbortSignal} */ interrupted) => {
      for (let order = ask(last); order; order = ask(last)) {
        await delay(order.afterMs, interrupted);
        if (interrupted.aborted || this.#mount.closed) return;
        // Only Stop aborts a repeat that is running, because that resets a persistent shell.
        const { name, signal } = exec;
        const changed = { ...exec.arguments, ...Object(order.arguments) };
        const result = await ownCall(this.#mount, { agent, name, arguments: changed, signal });
        if (!result || signal.aborted) return;
        last = result.raw;
      }
    };
    await this.#interruptible(exec, admission, false, again).catch((error) => this.#mount.report('polling', error));
    return last;
  }

  /**
   * @template T
   * @param {Exec} exec
   * @param {Admission} admission
   * @param {boolean} endsAtOnce
   * @param {(interrupted: AbortSignal) => Promise<T>} work
   */
  async #interruptible(exec, { agent, interruptionsBefore }, endsAtOnce, work) {
    const ending = new AbortController();
    if (endsAtOnce || (interruptions.get(agent) ?? 0) > interruptionsBefore) ending.abort();
    underway.set(ending, agent);
    try {
      return await work(AbortSignal.any([ending.signal, exec.signal]));
    } finally {
      underway.delete(ending);
    }
  }

  /**
   * @param {Exec} exec
   * @param {Admission} admission
   * @param {Named<'wait'>} action
   * @param {AbortSignal} interrupted
   * @param {Next} next
   */
  async #onJob(exec, admission, { job, ms, read, pauseAfterMs }, interrupted, next) {
    const [mount, { agent }, began] = [this.#mount, admission, performance.now()];
    const jobs = mount.ctx.get('jobs');
    const blockUntil = async (/** @type {number} */ afterMs) => {
      const leftMs = Math.min(Math.ceil(began + afterMs - performance.now()), MAX_TIMER_MS);
      if (leftMs <= 0 || interrupted.aborted) return;
      await jobs.wait(job, leftMs, jobCaller(jobs, agent), interrupted).catch((/** @type {unknown} */ error) => {
        if (!interrupted.aborted) throw error;
      });
    };
    // The core gives no time at all to a wait that a message is already waiting to end.
    const isCutShort = () => interrupted.aborted || ms === 0;
    let isPaused = false;
    try {
      await blockUntil(pauseAfterMs ?? ms);
      const isPauseDue = typeof pauseAfterMs === 'number' && (pauseAfterMs < ms || isCutShort());
      if (isPauseDue && !exec.signal.aborted && jobs.get(job, jobCaller(jobs, agent)).status === 'running') {
        isPaused = await mount.pauses.offer(exec, admission, job);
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
   * @param {Exec} exec
   * @param {Named<'sleep'>} action
   * @param {AbortSignal} interrupted
   * @param {Next} next
   */
  #inPlaceOfSleep(exec, { ms, arguments: changed }, interrupted, next) {
    return withField(this.#mount, exec, 'arguments', { ...exec.arguments, ...Object(changed) }, async (isChanged) => {
      if (isChanged) await delay(ms, interrupted);
      return next();
    });
  }

  /**
   * @param {Exec} exec
   * @param {unknown} value what the call gives if it is ended early
   * @param {AbortSignal} interrupted
   * @param {Next} next
   * @returns {Promise<ToolResult>}
   */
  async #abortable(exec, value, interrupted, next) {
    const result = await withField(this.#mount, exec, 'signal', interrupted, next);
    return result.isError && interrupted.aborted && !exec.signal.aborted
      ? { isError: false, value, content: [] }
      : result;
  }

  /**
   * @param {Agent} agent
   * @param {string} terminal
   * @param {AbortSignal} interrupted
   * @param {Next} next
   */
  async #onTerminal(agent, terminal, interrupted, next) {
    const mount = this.#mount;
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
}
