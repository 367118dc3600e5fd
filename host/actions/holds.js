// Keeps turns open for as long as the core says. The promises and timers are all here.

import { startTimer } from '../clock.js';
import { onSettled, ownerOf } from '../compat/jobs.js';
import { noticeMessage } from '../messages.js';

/** @import { Agent } from '../types.js' */
/** @import { Event, Listed, Notice } from '../protocol.js' */
/** @import { Mount } from '../mount.js' */

/** @typedef {{agent: Agent, turn: number, signal?: AbortSignal}} Closing */
/**
 * A turn that is about to close. Most turns may close at once, and then no promise or timer is made for them.
 * @typedef {object} Hold
 * @property {Agent} agent
 * @property {number} turn
 * @property {Holds} owner belongs to the load of the plugin that is in charge of it, which changes with a reload
 * @property {boolean} isHeld the core has answered with `hold`
 * @property {Notice | null} notice the message for the model that it was released with
 * @property {() => void} [resume] lets the host go on with the turn
 * @property {AbortController} [listing] aborts a listing of its subagents
 * @property {NodeJS.Timeout} [timer]
 */

/** @type {Set<Hold>} The holds that wait for the plugin to come back from a reload. */
const handedOver = new Set();

export class Holds {
  /** @type {Map<string, Hold>} */
  #holds = new Map();
  #watchesJobs = false;
  #mount;

  /** @param {Mount} mount */
  constructor(mount) {
    this.#mount = mount;
  }

  listen() {
    const mount = this.#mount;
    mount.ctx.on('agent/turn-stopping', (closing) => this.close(closing));
    for (const hold of handedOver) {
      if (mount.attempt('the exit gate', () => mount.agents.guards(hold.agent))) this.#askCore(hold);
    }
  }

  /**
   * Gives a promise only if the turn is to stay open for now.
   * @param {Closing} closing
   */
  close(closing) {
    const report = (/** @type {unknown} */ error) => this.#mount.report('the exit gate', error);
    return this.#mount.attempt('the exit gate', () => this.#closing(closing)?.catch(report));
  }

  /**
   * Carries out `hold`: keeps the turn open, and replaces its timer.
   * @param {string} id
   * @param {number | null} timerMs
   */
  renew(id, timerMs) {
    const hold = this.#holds.get(id);
    if (!hold) return;
    hold.isHeld = true;
    clearTimeout(hold.timer);
    if (timerMs !== null)
      hold.timer = startTimer(this.#mount.clock, timerMs, (now) => this.#sendOrRelease(id, { timer: {} }, now));
    if (!this.#watchesJobs) this.#mount.attempt('job events', () => this.#watchJobs());
  }

  /** @param {string} id */
  list(id) {
    const hold = this.#holds.get(id);
    if (!hold) return;
    hold.listing ??= new AbortController();
    void this.#listing(id, hold.listing.signal).then((rows) => {
      if (this.#holds.get(id) === hold) this.#sendOrRelease(id, { listed: { rows } });
    });
  }

  /**
   * @param {string} id
   * @param {Notice | null} notice
   */
  release(id, notice) {
    const hold = this.#holds.get(id);
    if (!hold) return;
    this.#holds.delete(id);
    handedOver.delete(hold);
    clearTimeout(hold.timer);
    hold.notice = notice;
    hold.resume?.();
  }

  releaseAll() {
    for (const id of this.#holds.keys()) this.release(id, null);
  }

  /** Keeps the turns open until the next load decides on them, because closing one could end a headless run. */
  handOver() {
    for (const [id, hold] of this.#holds) {
      handedOver.add(hold);
      clearTimeout(hold.timer);
      hold.timer = setTimeout(() => this.release(id, null), this.#mount.setup.reloadMs);
    }
  }

  /** @param {Closing} payload */
  #closing({ agent, turn, signal }) {
    if (signal?.aborted || !this.#mount.agents.guards(agent)) return undefined;
    /** @type {Hold} */
    const hold = { agent, turn: Number.isInteger(turn) ? turn : 0, owner: this, isHeld: false, notice: null };
    this.release(agent.id, null);
    this.#askCore(hold);
    return hold.isHeld || hold.notice ? this.#resumeOnRelease(hold, signal) : undefined;
  }

  /** @param {Hold} hold */
  #askCore(hold) {
    const { id } = hold.agent;
    handedOver.delete(hold);
    clearTimeout(hold.timer);
    hold.owner = this;
    hold.isHeld = false;
    this.#holds.set(id, hold);
    this.#sendOrRelease(id, { stopping: { turn: hold.turn } });
    if (!hold.isHeld) this.release(id, null);
  }

  /**
   * @param {Hold} hold
   * @param {AbortSignal | undefined} signal
   */
  async #resumeOnRelease(hold, signal) {
    const { agent } = hold;
    const stopped = () => {
      hold.owner.release(agent.id, null);
      hold.owner.#sendOrRelease(agent.id, { stopped: {} });
    };
    if (this.#holds.get(agent.id) === hold) {
      signal?.addEventListener('abort', stopped);
      await new Promise((resolve) => (hold.resume = () => resolve(undefined)));
      signal?.removeEventListener('abort', stopped);
    }
    hold.listing?.abort();
    if (!hold.notice || signal?.aborted) return;
    const message = noticeMessage(agent, hold.notice);
    if (hold.notice.leads && agent.inbox.prepend) agent.inbox.prepend('next-step', message);
    else agent.steer(message);
  }

  /**
   * Sends an event about a hold. If that fails the hold is ended, since nothing else might ever end it.
   * @param {string} id
   * @param {Event} event
   * @param {number} [now]
   */
  #sendOrRelease(id, event, now) {
    if (this.#mount.closed) return;
    if (!this.#mount.attempt('the exit gate', () => this.#mount.send(id, event, now))) this.release(id, null);
  }

  /** A job that holds a turn can settle without a notice. The listener ends with the plugin. */
  #watchJobs() {
    const { ctx } = this.#mount;
    const jobs = ctx.get('jobs');
    if (!jobs) return;
    this.#watchesJobs = true;
    /** @param {any} job */
    const settled = (job) => {
      const id = ownerOf(job) ?? '';
      // This is deferred, so that the notice is in the inbox by then, if there is one.
      if (this.#holds.has(id)) queueMicrotask(() => this.#sendOrRelease(id, { jobSettled: {} }));
    };
    const unsubscribe = onSettled(jobs, settled);
    if (typeof unsubscribe === 'function') ctx.effect(() => () => unsubscribe());
  }

  /**
   * @param {string} id
   * @param {AbortSignal} signal
   * @returns {Promise<Listed[] | null>}
   */
  async #listing(id, signal) {
    const { ctx } = this.#mount;
    let fault;
    for (const method of ['listDescendants', 'listChildren']) {
      try {
        /** @type {any[]} */
        const rows = await ctx.get('subagents')[method](id, signal);
        return rows
          .filter((row) => typeof row?.id === 'string' && row.kind !== 'diagnostic')
          .map((row) => {
            const status = ctx.get('agents')?.get?.(row.id)?.status ?? row.activity;
            return /** @satisfies {Listed} */ ({ id: row.id, label: row.label, running: status === 'running' });
          });
      } catch (error) {
        if (signal.aborted) return null;
        fault = error;
      }
    }
    this.#mount.report('a listing of subagents', fault);
    return null;
  }
}
