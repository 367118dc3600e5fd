// One timer for each agent, to send the core the `alarm` event which it asked for.

import { startTimer } from '../clock.js';

/** @import { Mount } from '../mount.js' */

export class Alarms {
  /** @type {Map<string, NodeJS.Timeout>} */
  #timers = new Map();
  #mount;

  /** @param {Mount} mount */
  constructor(mount) {
    this.#mount = mount;
  }

  /**
   * @param {string} id
   * @param {number | null} ms null withdraws the alarm
   */
  set(id, ms) {
    const mount = this.#mount;
    clearTimeout(this.#timers.get(id));
    this.#timers.delete(id);
    if (ms === null) return;
    const ring = (/** @type {number} */ now) => {
      this.#timers.delete(id);
      mount.attempt('alarms', () => mount.send(id, { alarm: {} }, now));
    };
    // The timer must not keep the host's process from exiting.
    this.#timers.set(id, startTimer(mount.clock, ms, ring).unref());
  }

  clear() {
    for (const id of this.#timers.keys()) this.set(id, null);
  }
}
