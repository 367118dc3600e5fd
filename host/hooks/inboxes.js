// Follows each message from an agent's inbox to its model, and moves messages within the inbox.

import { droppedAtClose } from '../compat/session-log.js';
import { describe, pending, sourceName } from '../messages.js';

/** @import { Mount } from '../mount.js' */
/** @import { Agent, Message, SessionEvent } from '../types.js' */

export class Inboxes {
  /** @type {WeakMap<Agent, Message[]>} What each agent has taken out of its inbox, and not yet given its model. */
  #claimed;
  #isRestoring = false;
  #mount;

  /** @param {Mount} mount */
  constructor(mount) {
    this.#mount = mount;
    this.#claimed = mount.agents.table();
  }

  listen() {
    const mount = this.#mount;
    mount.observe('agent/inbox/inserted', (/** @type {{agent: Agent, message: Message}} */ { agent, message }) => {
      if (this.#isRestoring || !mount.agents.guards(agent)) return;
      const nextTurn = agent.inbox.nextTurn.some((queued) => queued.id === message.id);
      const inserted = { message: describe(mount, message, nextTurn), idle: agent.status === 'idle' };
      mount.send(agent.id, { inserted });
    });
    mount.observe('agent/inbox/claimed', ({ agent, message }) => {
      if (!mount.agents.guards(agent)) return;
      this.noteClaimed(agent, message);
      mount.send(agent.id, { claimed: { source: sourceName(message.source) } });
    });
  }

  /**
   * @param {Agent} agent
   * @param {Message} message
   */
  noteClaimed(agent, message) {
    this.#claimed.set(agent, [...(this.#claimed.get(agent) ?? []), message]);
  }

  /**
   * @param {Agent} agent
   * @param {SessionEvent} event
   */
  sessionEvent(agent, { type, data }) {
    // A step's messages are logged together, so the first shows that all of them have reached the model. If a turn
    // ends without Stop and without logging them, a plugin rejected them on purpose, and they must not come back.
    if (type === 'user/message' || (type === 'turn/end' && data.reason?.kind !== 'aborted'))
      this.#claimed.delete(agent);
    if (type === 'user/message') this.#mount.send(agent.id, { delivered: { source: sourceName(data.source) } });
  }

  /**
   * The messages that have left the inbox without reaching the model.
   * @param {Agent} agent
   */
  dropped(agent) {
    const waiting = new Set(pending(agent).map(({ id }) => id));
    return (this.#claimed.get(agent) ?? droppedAtClose(agent.session)).filter(({ id }) => !waiting.has(id));
  }

  /**
   * @param {Agent} agent
   * @param {string} id
   */
  restore(agent, id) {
    const message = this.dropped(agent).find((dropped) => dropped.id === id);
    this.#isRestoring = true;
    try {
      if (message) agent.inject(message);
    } finally {
      this.#isRestoring = false;
    }
  }

  /**
   * The core has been told that the agent is idle, and has had its chance to restore these.
   * @param {Agent} agent
   */
  forgetClaimed(agent) {
    this.#claimed.delete(agent);
  }

  /**
   * Queues a pending message as a turn, which wakes the agent.
   * @param {Agent} agent
   * @param {string} id
   */
  wake(agent, id) {
    const requeue = () => {
      const message = pending(agent).find((waiting) => waiting.id === id);
      if (!message || agent.status !== 'idle' || agent.inbox.remove(id) === false) return;
      try {
        agent.followup(message);
      } catch (error) {
        agent.inject(message);
        throw error;
      }
    };
    // This is deferred, so that other plugins hear of the present event before the events that waking raises.
    queueMicrotask(() => this.#mount.attempt('waking an agent', requeue));
  }
}
