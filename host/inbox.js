// Watches each agent's inbox, and moves messages within it. No message is ever dropped.

import { lostNotices } from './lost-notices.js';
import { describe, sourceName } from './messages.js';

/** @import { Agent, Message } from './types.js' */
/** @import { Mount } from './mount.js' */

/** @param {Mount} mount */
export function listenToInboxes(mount) {
  /** @type {WeakMap<Agent, true>} */
  const hasHadMail = mount.agents.table();
  let isRestoring = false;
  /** @param {Agent} agent whose first message since the load has come, and will take the notices along */
  const restore = (agent) => {
    hasHadMail.set(agent, true);
    isRestoring = true;
    mount.attempt('parked notices', () => lostNotices(agent).forEach((notice) => agent.inject(notice)));
    isRestoring = false;
  };
  mount.observe('agent/inbox/inserted', (/** @type {{agent: Agent, message: Message}} */ { agent, message }) => {
    if (isRestoring || !mount.agents.guards(agent)) return;
    if (!hasHadMail.has(agent)) restore(agent);
    const nextTurn = agent.inbox.nextTurn.some((queued) => queued.id === message.id);
    mount.send(agent.id, { inserted: { message: describe(message, nextTurn), idle: agent.status === 'idle' } });
  });
  if (!mount.setup.capsWakes) return;

  mount.observe('agent/inbox/claimed', ({ agent, message }) => {
    if (mount.agents.guards(agent)) mount.send(agent.id, { claimed: { source: sourceName(message.source) } });
  });
  /** @type {(payload: {agent: Agent, messages: Message[], step: number}, next: () => unknown) => unknown} */
  const beforeStep = ({ agent, messages, step }, next) => {
    const isParked = step === 1 && mount.attempt('the wake cap', () => parks(mount, agent, messages));
    return isParked ? Promise.resolve({ kind: 'enter', messages: [] }) : next();
  };
  // First, so that no other plugin adds context to a step that is not taken.
  mount.ctx.on('agent/pre-step', beforeStep, { prepend: true });
}

/**
 * @param {Mount} mount
 * @param {Agent} agent
 * @param {Message[]} messages
 */
function parks(mount, agent, messages) {
  if (!mount.agents.guards(agent)) return false;
  const actions = mount.send(agent.id, { turnOpening: { messages: messages.map((one) => describe(one, false)) } });
  if (!actions.some((action) => action.do === 'park')) return false;
  for (const message of messages) agent.inject(message);
  return true;
}

/**
 * Queues a pending message as a turn, which wakes the agent.
 * @param {Mount} mount
 * @param {Agent} agent
 * @param {string} id
 */
export function wake(mount, agent, id) {
  const requeue = () => {
    const message = [...agent.inbox.nextStep, ...agent.inbox.nextTurn].find((pending) => pending.id === id);
    if (!message || agent.status !== 'idle' || agent.inbox.remove(id) === false) return;
    try {
      agent.followup(message);
    } catch (error) {
      agent.inject(message);
      throw error;
    }
  };
  // Later listeners of the event at hand must see it before the events that waking raises.
  queueMicrotask(() => mount.attempt('waking an agent', requeue));
}
