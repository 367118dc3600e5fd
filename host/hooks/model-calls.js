// Tells the model's calls from a plugin's, which can look exactly alike in the tool hooks.

import { ownEvents } from '../compat/session-log.js';

/** @import { Agent, Block, Exec, Session, SessionEvent } from '../types.js' */

/** How far back the log is searched for a call's announcement. That is more events than one step adds. */
const LOOK_BACK_EVENTS = 256;
const STEPS_PER_TURN = 2 ** 24;

/** @param {{turn: number, step: number}} data */
function stepOf({ turn, step }) {
  const unique = turn * STEPS_PER_TURN + step;
  return Number.isSafeInteger(unique) ? unique : null;
}

/** @param {SessionEvent['data']} reply the data of an `assistant/message` */
const hasSeveralCalls = ({ message }) =>
  message.content.filter((/** @type {Block} */ { type }) => type === 'tool-call').length > 1;

export class ModelCalls {
  #announced;
  #hasSeveralCalls;
  /** Later hosts mark each of the model's calls with `toolStep`, so there a call without it is a plugin's. */
  #hostMarksModelCalls = false;

  /** @param {import('./agents.js').Agents} agents */
  constructor(agents) {
    /** @type {WeakMap<Session, Map<string, number | null>>} The step of each call that the log has announced. */
    this.#announced = agents.table();
    /** @type {WeakMap<Session, boolean>} Whether the model's latest reply made more than one call. */
    this.#hasSeveralCalls = agents.table();
  }

  /**
   * Whether the call that is running shares its request with others. The host logs a reply before it runs its calls.
   * @param {Agent} agent
   */
  hasSiblings({ session }) {
    if (this.#hasSeveralCalls.has(session)) return this.#hasSeveralCalls.get(session);
    // The plugin was loaded after the reply had been logged.
    const reply = ownEvents(session)?.findLast(({ type }) => type === 'assistant/message');
    return reply && hasSeveralCalls(reply.data);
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
    } else if (type === 'assistant/message') {
      this.#hasSeveralCalls.set(session, hasSeveralCalls(data));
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
      this.#hostMarksModelCalls = true;
      return null;
    }
    if (calls || this.#hostMarksModelCalls) return undefined;
    // No announcement has reached us: this call's came before the load, or this host makes none.
    const events = ownEvents(session);
    if (!events) return null;
    const isItsCall = (/** @type {SessionEvent} */ { type, data }) =>
      type === 'tool/call' && data.callId === exec.callId;
    const logged = events.slice(-LOOK_BACK_EVENTS).findLast(isItsCall);
    return logged && stepOf(logged.data);
  }
}
