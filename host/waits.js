// Makes a `job_output` wait on the model's behalf, so that it can be shortened or interrupted.
// The host's own tool then reads the job, and the job's notice is left as it was.

import { MAX_TIMER_MS } from './clock.js';
import { jobCaller } from './facts.js';

/** @import { Agent, Exec, ToolResult } from './types.js' */
/** @import { Mount } from './mount.js' */

/** @typedef {{ms: number, interruptionsBefore: number, waitedMs?: number}} Wait */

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
   * @param {number} ms
   * @returns {Wait}
   */
  admit(agent, ms) {
    return { ms: Math.min(ms, MAX_TIMER_MS), interruptionsBefore: this.#interruptions.get(agent) ?? 0 };
  }

  /** @param {Agent} agent */
  end(agent) {
    this.#interruptions.set(agent, (this.#interruptions.get(agent) ?? 0) + 1);
    for (const [stop, waiter] of this.#underway) if (waiter === agent) stop.abort();
  }

  endAll() {
    for (const stop of this.#underway.keys()) stop.abort();
  }

  /**
   * @param {Exec} exec
   * @param {Agent} agent
   * @param {Wait} wait
   * @param {() => Promise<ToolResult>} next
   */
  async run(exec, agent, wait, next) {
    const original = exec.arguments;
    const { wait: _wait, timeout_ms: _timeout, ...plainRead } = original;
    if (!this.#mount.attempt('shortening waits', () => (exec.arguments = plainRead))) return next();
    const began = performance.now();
    try {
      await this.#block(original.job_id, agent, wait, exec.signal);
    } catch (error) {
      this.#mount.report('interruptible waits', error);
      exec.arguments = { ...original, timeout_ms: Math.max(1, Math.round(wait.ms - (performance.now() - began))) };
    }
    try {
      return await next();
    } finally {
      exec.arguments = original;
      wait.waitedMs = Math.round(performance.now() - began);
    }
  }

  /**
   * @param {string} job
   * @param {Agent} agent
   * @param {Wait} wait
   * @param {AbortSignal | undefined} signal
   */
  async #block(job, agent, { ms, interruptionsBefore }, signal) {
    const isOver = this.#mount.closed || signal?.aborted || (this.#interruptions.get(agent) ?? 0) > interruptionsBefore;
    if (ms === 0 || isOver) return;
    const stop = new AbortController();
    const abort = () => stop.abort();
    signal?.addEventListener('abort', abort);
    this.#underway.set(stop, agent);
    try {
      const jobs = this.#mount.ctx.get('jobs');
      await jobs.wait(job, ms, jobCaller(jobs, agent), stop.signal);
    } catch (error) {
      if (!stop.signal.aborted) throw error;
    } finally {
      this.#underway.delete(stop);
      signal?.removeEventListener('abort', abort);
    }
  }
}
