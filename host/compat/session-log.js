// Reads a session's log. That is no public API, and each generation of the host offers it in another way.

/** @import { Message, Session, SessionEvent } from '../types.js' */

/**
 * A session's log, without the events that a fork inherited. Undefined where the host does not show it.
 * @param {Session | undefined} session
 */
export const ownEvents = (session) => session?.ownEvents?.() ?? session?.events?.slice(session.header.seedLength ?? 0);

/** @param {Session | undefined} session */
export const allEvents = (session) => session?.snapshotEvents?.() ?? session?.events ?? ownEvents(session) ?? [];

/**
 * The call's id and the content of a `tool/result`, which log format 4 moved up a level.
 * @param {SessionEvent['data']} data
 */
export const toolResultOf = ({ message }) => (message.toolCallId ? message : message.content[0]);

/**
 * For a session that was opened again and has had no turn since, its log up to that opening.
 * @param {Session | undefined} session
 */
export function eventsBeforeResume(session) {
  const events = ownEvents(session) ?? [];
  const lastTurn = events.findLastIndex(({ type }) => type === 'turn/start');
  const lastResume = events.findLastIndex(({ type }) => type === 'session/end-seed');
  return lastTurn >= 0 && lastResume > lastTurn ? events.slice(0, lastResume) : undefined;
}

/**
 * What was waiting for the next step when the session was closed. Hosts after rc.8 empty the inbox then.
 * @param {Session} session
 * @returns {Message[]}
 */
export function droppedAtClose(session) {
  const events = eventsBeforeResume(session) ?? [];
  const lastTurn = events.findLastIndex(({ type }) => type === 'turn/start');
  /** @type {Message[]} */
  const waiting = [];
  /** @type {Map<string, Message>} */
  const dropped = new Map();
  events.forEach(({ type, data }, index) => {
    if (type !== 'agent/inbox/spliced' || data.target !== 'next-step') return;
    const removed = waiting.splice(data.start, data.removedCount ?? 0, ...data.inserted);
    if (data.outcome === 'canceled' && index > lastTurn)
      for (const message of removed) dropped.set(message.id, message);
  });
  return [...dropped.values()];
}
