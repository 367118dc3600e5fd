// The moment before each model request, when its new messages are known.

import { describe } from '../messages.js';

/** @import { Mount } from '../mount.js' */
/** @import { Agent, Message } from '../types.js' */

/** @typedef {{agent: Agent, messages: Message[], step: number, signal?: AbortSignal}} Step */
/** @typedef {{kind: string, messages: Message[]}} Decision */

/** @param {Mount} mount */
export function listenToSteps(mount) {
  /** @type {(step: Step, next: () => Promise<Decision>) => Promise<Decision>} */
  const beforeStep = async (step, next) => {
    if (mount.attempt('the wake cap', () => parks(mount, step))) return { kind: 'enter', messages: [] };
    return next();
  };
  // This comes first, so that no other plugin adds context to a step that is not taken.
  mount.ctx.on('agent/pre-step', beforeStep, { prepend: true });
}

/**
 * @param {Mount} mount
 * @param {Step} step
 */
function parks(mount, { agent, messages, step }) {
  if (step !== 1 || !mount.setup.capsWakes || !mount.agents.guards(agent)) return false;
  const orders = mount.send(agent.id, { turnOpening: { messages: messages.map((one) => describe(mount, one)) } });
  if (orders.park) for (const message of messages) agent.inject(message);
  return orders.park;
}
