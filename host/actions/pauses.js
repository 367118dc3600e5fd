// Ends a turn at a wait, with no further request. The job's notice, the wait's deadline or a message continues it.

import { canReadJobs } from './own-calls.js';

/** @import { Mount } from '../mount.js' */
/** @import { Agent, Exec, SessionEvent } from '../types.js' */
/** @import { Admission } from './waits.js' */

export class Pauses {
  /** @type {WeakMap<Agent, true>} The agents whose model has not replied since its turn was paused. */
  #paused;
  #listens = false;
  #mount;

  /** @param {Mount} mount */
  constructor(mount) {
    this.#mount = mount;
    this.#paused = mount.agents.table();
  }

  /**
   * Offers the core to pause the turn at this call, and says whether it has.
   * @param {Exec} exec
   * @param {Admission} admission
   * @param {string} job
   */
  async offer(exec, { agent, id, hints }, job) {
    const mount = this.#mount;
    if (mount.closed || !(await canReadJobs(mount, agent, job))) return false;
    const { pause } = mount.send(agent.id, { pausable: { call: id } });
    if (!pause) return false;
    hints.push(pause.text);
    // Where this is missing or has no effect, the core has the next request left out instead.
    exec.concludeTurn?.();
    this.#paused.set(agent, true);
    this.#listen();
    return true;
  }

  /**
   * @param {Agent} agent
   * @param {SessionEvent} event
   */
  sessionEvent(agent, { type, data }) {
    if (type === 'assistant/message' && data.message.content.length > 0) this.#paused.delete(agent);
  }

  /**
   * Other plugins take a closing turn for finished work, and may check it or ask for a correction. On the bare host
   * they would not hear of a wait, so they do not hear of a pause: the host stops at a listener that gives a value.
   */
  #listen() {
    if (this.#listens) return;
    this.#listens = true;
    const { ctx, holds } = this.#mount;
    /** @param {import('./holds.js').Closing} closing */
    const closeAlone = async (closing) => (await holds.close(closing), true);
    ctx.on('agent/turn-stopping', (closing) => this.#paused.has(closing.agent) && closeAlone(closing), {
      prepend: true,
    });
  }
}
