// Hosts after rc.8 empty an agent's inbox when they close it. The log still has what was in it.

import { ownEvents, sourceName } from './messages.js';

/** @import { Agent, Message } from './types.js' */

/**
 * The job notices that were waiting when the session was last closed, and that nothing has followed.
 * @param {Agent} agent
 * @returns {Message[]}
 */
export function lostNotices(agent) {
  const events = ownEvents(agent.session) ?? [];
  const lastTurn = events.findLastIndex(({ type }) => type === 'turn/start');
  const lastResume = events.findLastIndex(({ type }) => type === 'session/end-seed');
  if (lastResume < lastTurn) return [];

  /** @type {Message[]} */
  const waiting = [];
  /** @type {Map<string, Message>} */
  const lost = new Map();
  events.forEach(({ type, data }, index) => {
    if (type !== 'agent/inbox/spliced' || data.target !== 'next-step') return;
    const removed = waiting.splice(data.start, data.removedCount ?? 0, ...data.inserted);
    if (data.outcome === 'canceled' && index > lastTurn && index < lastResume)
      for (const message of removed) lost.set(message.id, message);
    for (const { id } of data.inserted) lost.delete(id);
  });
  const isQueued = (/** @type {Message} */ { id }) => agent.inbox.nextTurn.some((queued) => queued.id === id);
  return [...lost.values()].filter((message) => sourceName(message.source) === 'tool-jobs' && !isQueued(message));
}
