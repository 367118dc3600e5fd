// Tells the model's calls from a plugin's, which can look exactly alike in the tool hooks.

import { ownEvents } from '../compat/session-log.js';

/** @import { Agent, Exec, Session, SessionEvent } from '../types.js' */

/** More than one step logs between a call's announcement and its hook. */
const LOOK_BACK_EVENTS = 256;
const STEPS_PER_TURN = 2 ** 24;

/** @param {{turn: number, step: number}} data */
function stepOf({ turn, step }) {
  const unique = turn * STEPS_PER_TURN + step;
  return Number.isSafeInteger(unique) ? unique : null;
}

export class ModelCalls {
  #announced;
  #hostMarksThem = false;

  /** @param {WeakMap<Session, Map<string, number | null>>} announced an empty table, for each call's step */
  constructor(announced) {
    this.#announced = announced;
  }

  /**
   * @param {Session} session
   * @param {SessionEvent} event
   */
  sessionEvent(session, { type, data }) {
    if (type === 'tool/call') {
      let calls = this.#announced.get(session);
      if (!calls) this.#announced.set(session, (calls = new Map()));
      calls.set(data.callId, stepOf(data));
    } else if (type === 'step/end' || type === 'turn/end') {
      this.#announced.get(session)?.clear();
    }
  }

  /**
   * @param {Exec} exec a call that is not nested
   * @param {Agent} agent
   * @returns {number | null | undefined} its step, null if that is unknown, or undefined for a plugin's call
   */
  step(exec, { session }) {
    const calls = this.#announced.get(session);
    const step = calls?.get(exec.callId);
    if (calls?.delete(exec.callId)) return step;
    if (exec.toolStep !== undefined) {
      this.#hostMarksThem = true;
      return null;
    }
    if (calls || this.#hostMarksThem) return undefined;
    // No announcement has reached us: this call's came before the load, or this host makes none.
    const events = ownEvents(session);
    if (!events) return null;
    const isItsCall = (/** @type {SessionEvent} */ { type, data }) =>
      type === 'tool/call' && data.callId === exec.callId;
    const logged = events.slice(-LOOK_BACK_EVENTS).findLast(isItsCall);
    return logged && stepOf(logged.data);
  }
}
