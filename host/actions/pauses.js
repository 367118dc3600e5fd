// Ends a turn at a wait, with no further request. The job's notice, the wait's deadline or a message continues it.

import { isReply } from '../messages.js';
import { canReadJobs } from './own-calls.js';

/** @import { Mount } from '../mount.js' */
/** @import { Agent, SessionEvent } from '../types.js' */
/** @import { Call } from '../hooks/tools.js' */

export class Pauses {
  /** @type {WeakMap<Agent, true>} The agents whose model has not replied since its turn was paused. */
  #paused;
  #mount;

  /** @param {Mount} mount */
  constructor(mount) {
    this.#mount = mount;
    this.#paused = mount.agents.table();
  }

  /**
   * Asks the core whether to pause the turn at this call, and does so if it says yes. Says whether the turn is paused.
   * @param {Call} call
   * @param {string} job
   */
  async offer({ agent, id, exec, orders }, job) {
    const mount = this.#mount;
    if (mount.closed || !(await canReadJobs(mount, agent, job))) return false;
    const { pause } = mount.send(agent.id, { pausable: { call: id } });
    if (!pause) return false;
    orders.hints.push(pause.text);
    // Where this is missing or has no effect, the core has the next request left out instead.
    exec.concludeTurn?.();
    this.#paused.set(agent, true);
    mount.listenLazily('agent/turn-stopping', this.#closeIfPaused, { prepend: true });
    return true;
  }

  /**
   * @param {Agent} agent
   * @param {SessionEvent} event
   */
  sessionEvent(agent, event) {
    if (isReply(event)) this.#paused.delete(agent);
  }

  /**
   * Other plugins take a closing turn for finished work, and may check it or ask for a correction. On the bare host
   * they would not hear of a wait, so they do not hear of a pause: the host stops at a listener that gives a value.
   * @param {import('./holds.js').Closing} closing
   */
  #closeIfPaused = (closing) => {
    const closeAlone = async () => (await this.#mount.holds.close(closing), true);
    return this.#paused.has(closing.agent) && closeAlone();
  };
}
