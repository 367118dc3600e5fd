// Waits on the model's behalf, so that a wait can be shortened, lengthened or interrupted.
// The host's own tool then gives the result, and a job's notice is left as it was.

import { setTimeout as sleep } from 'node:timers/promises';

import { MAX_TIMER_MS } from '../clock.js';
import { withField } from '../compat/exec.js';
import { jobCaller } from '../compat/jobs.js';
import { settleTerminalWait } from '../compat/terminals.js';
import { ownCall } from './own-calls.js';

/** @import { Mount } from '../mount.js' */
/** @import { Agent, Exec, ToolResult } from '../types.js' */
/** @import { Named } from './index.js' */

/** @typedef {{agent: Agent, interruptionsBefore: number, waitedMs?: number}} Admission */
/** @typedef {Named<'wait' | 'sleep' | 'abortableWait' | 'terminalWait'>} Wait */
/** @typedef {() => Promise<ToolResult>} Next */

/** A terminal's wait can be ended only between its writes. */
const TERMINAL_RETRY_MS = 20;

/**
 * @param {number} ms
 * @param {AbortSignal} signal ends it early
 */
const pause = (ms, signal) => sleep(Math.min(ms, MAX_TIMER_MS), undefined, { signal }).catch(() => {});

export class Waits {
  /** @type {Map<AbortController, Agent>} */
  #underway = new Map();
  /** @type {WeakMap<Agent, number>} A message may come between a wait's admission and its start. */
  #interruptions;
  #mount;

  /** @param {Mount} mount */
  constructor(mount) {
    this.#mount = mount;
    this.#interruptions = mount.agents.table();
  }

  /**
   * Notes the moment at which the core let a call through. A later `end` then counts for that call.
   * @param {Agent} agent
   * @returns {Admission}
   */
  admit(agent) {
    return { agent, interruptionsBefore: this.#interruptions.get(agent) ?? 0 };
  }

  /** @param {Agent} agent */
  end(agent) {
    this.#interruptions.set(agent, (this.#interruptions.get(agent) ?? 0) + 1);
    for (const [ending, waiter] of this.#underway) if (waiter === agent) ending.abort();
  }

  endAll() {
    for (const ending of this.#underway.keys()) ending.abort();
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
      if (action.do === 'wait') return this.#onJob(exec, agent, action, interrupted, next);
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
    const again = async (/** @type {AbortSignal} */ signal) => {
      for (let order = ask(last); order; order = ask(last)) {
        await pause(order.afterMs, signal);
        if (signal.aborted) return;
        const changed = { ...exec.arguments, ...Object(order.arguments) };
        const { raw } = await ownCall(this.#mount, {
          agent: admission.agent,
          name: exec.name,
          arguments: changed,
          signal,
        });
        if (!raw || (raw.isError && signal.aborted)) return;
        last = raw;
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
    if (this.#mount.closed || endsAtOnce || (this.#interruptions.get(agent) ?? 0) > interruptionsBefore) ending.abort();
    this.#underway.set(ending, agent);
    try {
      return await work(AbortSignal.any([ending.signal, exec.signal]));
    } finally {
      this.#underway.delete(ending);
    }
  }

  /**
   * @param {Exec} exec
   * @param {Agent} agent
   * @param {Named<'wait'>} action
   * @param {AbortSignal} interrupted
   * @param {Next} next
   */
  async #onJob(exec, agent, { job, ms, read }, interrupted, next) {
    try {
      const jobs = this.#mount.ctx.get('jobs');
      if (ms > 0 && !interrupted.aborted)
        await jobs.wait(job, Math.min(ms, MAX_TIMER_MS), jobCaller(jobs, agent), interrupted);
    } catch (error) {
      // The host's own tool can still make the wait, as the model asked for it.
      if (!interrupted.aborted) return (this.#mount.report('interruptible waits', error), next());
    }
    return withField(this.#mount, exec, 'arguments', read, next);
  }

  /**
   * @param {Exec} exec
   * @param {Named<'sleep'>} action
   * @param {AbortSignal} interrupted
   * @param {Next} next
   */
  #inPlaceOfSleep(exec, { ms, arguments: changed }, interrupted, next) {
    return withField(this.#mount, exec, 'arguments', { ...exec.arguments, ...Object(changed) }, async (isChanged) => {
      if (isChanged) await pause(ms, interrupted);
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
