// Waits on the model's behalf, so that a wait can be shortened, lengthened or interrupted.
// The host's own tool then gives the result, and a job's notice is left as it was.

import { setTimeout as sleep } from 'node:timers/promises';

import { MAX_TIMER_MS } from './clock.js';
import { jobCaller } from './facts.js';
import { settleTerminalWait } from './terminals.js';

/** @import { Action, Agent, Exec, Session, SessionEvent, ToolResult, WaitAction } from './types.js' */
/** @import { Mount } from './mount.js' */

/** @typedef {{action: WaitAction, interruptionsBefore: number, waitedMs?: number}} Wait */
/** @typedef {() => Promise<ToolResult>} Next */

/** A terminal's wait can be ended only between its writes. */
const TERMINAL_RETRY_MS = 20;

/**
 * @param {Action} action
 * @returns {action is WaitAction}
 */
export const isWait = (action) => ['wait', 'sleep', 'abortableWait', 'terminalWait'].includes(action.do);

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
   * @param {Agent} agent
   * @param {WaitAction} action
   * @returns {Wait}
   */
  admit(agent, action) {
    return { action, interruptionsBefore: this.#interruptions.get(agent) ?? 0 };
  }

  /** @param {Agent} agent */
  end(agent) {
    this.#interruptions.set(agent, (this.#interruptions.get(agent) ?? 0) + 1);
    for (const [stop, waiter] of this.#underway) if (waiter === agent) stop.abort();
  }

  /**
   * The time that a person takes to approve a call is no part of any wait.
   * @param {Session} session
   * @param {SessionEvent} event
   */
  sessionEvent(session, { type }) {
    if (type !== 'approval/asked' && type !== 'approval/decided') return;
    const agent = this.#mount.agents.byId(session.id ?? session.header.id);
    if (this.#mount.agents.guards(agent))
      this.#mount.send(agent.id, { approval: { pending: type === 'approval/asked' } });
  }

  endAll() {
    for (const stop of this.#underway.keys()) stop.abort();
  }

  /**
   * @param {Exec} exec
   * @param {Agent} agent
   * @param {Wait} wait
   * @param {Next} next
   */
  async run(exec, agent, wait, next) {
    const { action } = wait;
    const { signal, arguments: given } = exec;
    const [stop, began] = [new AbortController(), performance.now()];
    const abort = () => stop.abort();
    const isInterrupted = (this.#interruptions.get(agent) ?? 0) > wait.interruptionsBefore;
    if (this.#mount.closed || signal?.aborted || isInterrupted || ('atOnce' in action && action.atOnce)) abort();
    signal?.addEventListener('abort', abort);
    this.#underway.set(stop, agent);
    try {
      if (action.do === 'wait') return await this.#onJob(exec, agent, action.ms, stop.signal, next);
      if (action.do === 'sleep') return await this.#inPlaceOfSleep(exec, action, stop.signal, next);
      if (action.do === 'abortableWait') return await this.#abortable(exec, action.value, stop.signal, next);
      return await this.#onTerminal(agent, action.terminal, stop.signal, next);
    } finally {
      this.#underway.delete(stop);
      signal?.removeEventListener('abort', abort);
      if (exec.arguments !== given) exec.arguments = given;
      wait.waitedMs = Math.round(performance.now() - began);
    }
  }

  /**
   * @param {Exec} exec
   * @param {Agent} agent
   * @param {number} ms
   * @param {AbortSignal} stop
   * @param {Next} next
   */
  async #onJob(exec, agent, ms, stop, next) {
    const original = exec.arguments;
    const { wait: _wait, timeout_ms: _timeout, ...plainRead } = original;
    if (!this.#mount.attempt('shortening waits', () => (exec.arguments = plainRead))) return next();
    if (ms === 0 || stop.aborted) return next();
    const [limit, began] = [Math.min(ms, MAX_TIMER_MS), performance.now()];
    try {
      const jobs = this.#mount.ctx.get('jobs');
      await jobs.wait(original.job_id, limit, jobCaller(jobs, agent), stop);
    } catch (error) {
      if (stop.aborted) return next();
      this.#mount.report('interruptible waits', error);
      exec.arguments = { ...original, timeout_ms: Math.max(1, Math.round(limit - (performance.now() - began))) };
    }
    return next();
  }

  /**
   * @param {Exec} exec
   * @param {{ms: number, arguments: object}} action
   * @param {AbortSignal} signal
   * @param {Next} next
   */
  async #inPlaceOfSleep(exec, { ms, arguments: changed }, signal, next) {
    if (!this.#mount.attempt('ending sleeps', () => (exec.arguments = { ...exec.arguments, ...changed })))
      return next();
    await sleep(Math.min(ms, MAX_TIMER_MS), undefined, { signal }).catch(() => {});
    return next();
  }

  /**
   * @param {Exec} exec
   * @param {unknown} value what the call gives if it is ended early
   * @param {AbortSignal} stop
   * @param {Next} next
   * @returns {Promise<ToolResult>}
   */
  async #abortable(exec, value, stop, next) {
    const original = exec.signal;
    if (!this.#mount.attempt('interruptible waits', () => (exec.signal = AbortSignal.any([original, stop])))) {
      return next();
    }
    try {
      const result = await next();
      return result.isError && stop.aborted && !original.aborted ? { isError: false, value, content: [] } : result;
    } finally {
      exec.signal = original;
    }
  }

  /**
   * @param {Agent} agent
   * @param {string} terminal
   * @param {AbortSignal} stop
   * @param {Next} next
   */
  async #onTerminal(agent, terminal, stop, next) {
    const mount = this.#mount;
    /** @type {NodeJS.Timeout | undefined} */
    let retry;
    const settle = () => mount.attempt('interruptible waits', () => settleTerminalWait(mount, agent, terminal));
    const begin = () => (retry = setInterval(settle, TERMINAL_RETRY_MS));
    if (stop.aborted) begin();
    else stop.addEventListener('abort', begin);
    try {
      return await next();
    } finally {
      stop.removeEventListener('abort', begin);
      clearInterval(retry);
    }
  }
}
