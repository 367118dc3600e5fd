// Tracks what the model was really shown of each call, and tells the core which results have since left its context.

import { toolResultOf } from '../compat/session-log.js';
import { textOf } from '../messages.js';

/** @import { Agent, Block, Session, SessionEvent } from '../types.js' */
/** @import { Mount } from '../mount.js' */

/** @typedef {{callId: string, seq?: number, content?: Block[]}} Shown */

const MAX_CALLS = 512;

export class ModelContext {
  /** @type {WeakMap<Session, {byId: Map<string, Shown>, unlogged: Shown[]}>} */
  #sessions;
  #mount;

  /** @param {Mount} mount */
  constructor(mount) {
    this.#mount = mount;
    this.#sessions = mount.agents.table();
  }

  /**
   * Starts to track a call that the model made, so that its logged result can be found.
   * @param {Agent} agent
   * @param {string} callId the host's id for the call, which a provider may use again
   * @param {string} id the core's id for the call
   */
  follow({ session }, callId, id) {
    let calls = this.#sessions.get(session);
    if (!calls) this.#sessions.set(session, (calls = { byId: new Map(), unlogged: [] }));
    const shown = { callId };
    calls.byId.set(id, shown);
    if (calls.unlogged.push(shown) > MAX_CALLS) calls.unlogged.shift();
    if (calls.byId.size > MAX_CALLS) calls.byId.delete(String(calls.byId.keys().next().value));
  }

  /**
   * @param {Agent} agent
   * @param {string} id
   */
  shown({ session }, id) {
    const { content } = this.#sessions.get(session)?.byId.get(id) ?? {};
    return textOf(content).trimEnd().slice(-this.#mount.setup.excerptChars);
  }

  /**
   * Results are taken from the log, which has each one after every plugin's redactions.
   * @param {Session} session
   * @param {SessionEvent} event
   */
  sessionEvent(session, { type, data, seq, surfaceOp }) {
    if (surfaceOp?.op === 'replace') {
      const [from, to] = [surfaceOp.startSeq ?? surfaceOp.start, surfaceOp.endSeq ?? surfaceOp.end];
      this.#forget(session, (other) => other >= from && other <= to);
    } else if (type === 'tool/result') {
      const unlogged = this.#sessions.get(session)?.unlogged;
      if (!unlogged?.length) return;
      const { toolCallId, content } = toolResultOf(data);
      const index = unlogged.findLastIndex(({ callId }) => callId === toolCallId);
      if (index >= 0) Object.assign(unlogged.splice(index, 1)[0], { seq, content });
    } else if (type === 'compaction/summary') {
      // A summary may replace an earlier summary, which is later in the log than what it stands for. So the replaced
      // events are no simple range, and the host's own list of them is used.
      const shadowed = new Set(data.shadowedSeqs);
      this.#forget(session, (other) => shadowed.has(other));
    }
  }

  /**
   * @param {Session} session
   * @param {(seq: number) => boolean} hasLeft
   */
  #forget(session, hasLeft) {
    const byId = this.#sessions.get(session)?.byId;
    const calls = [...(byId ?? [])].filter(([, { seq }]) => seq !== undefined && hasLeft(seq)).map(([id]) => id);
    for (const id of calls) byId?.delete(id);
    if (calls.length > 0) this.#mount.send(session.id ?? session.header.id, { compacted: { calls } });
  }
}
