// The moment before each model request, when its new messages are known.

import { readJob } from '../actions/own-calls.js';
import { describe, noticeMessage, textOf } from '../messages.js';

/** @import { Mount } from '../mount.js' */
/** @import { Agent, Message } from '../types.js' */

/** @typedef {{agent: Agent, messages: Message[], step: number, signal?: AbortSignal}} Step */
/** @typedef {{kind: string, messages: Message[]}} Decision */

/** @param {Mount} mount */
export function listenToSteps(mount) {
  /** @type {(step: Step, next: () => Promise<Decision>) => Promise<Decision>} */
  const beforeStep = async (step, next) => {
    if (mount.attempt('the wake cap', () => parks(mount, step))) return { kind: 'enter', messages: [] };
    const decision = await next();
    if (decision?.kind === 'reject' || !decision?.messages?.length) return decision;
    const outputs = await readJobs(mount, step, decision.messages).catch((error) =>
      mount.report('reading jobs', error),
    );
    return outputs?.length ? { ...decision, messages: [...decision.messages, ...outputs] } : decision;
  };
  // This comes first, so that no other plugin adds context to a step that is not taken.
  mount.ctx.on('agent/pre-step', beforeStep, { prepend: true });
}

/**
 * @param {Mount} mount
 * @param {Step} step
 */
function parks(mount, { agent, messages, step }) {
  if (step !== 1 || !mount.agents.guards(agent)) return false;
  const orders = mount.send(agent.id, { turnOpening: { messages: messages.map((one) => describe(mount, one)) } });
  if (orders.park) for (const message of messages) agent.inject(message);
  return orders.park;
}

/**
 * Gives the messages with the outputs that the core wants for this step. Reading consumes an output, so one that
 * Stop overtakes goes into the inbox, and one that is given is followed like any message that was claimed.
 * @param {Mount} mount
 * @param {Step} step
 * @param {Message[]} messages
 */
async function readJobs(mount, { agent, signal }, messages) {
  if (signal?.aborted || !mount.agents.guards(agent)) return [];
  const { reads } = mount.send(agent.id, { step: { messages: messages.map((one) => describe(mount, one)) } });
  /** @type {Message[]} */
  const outputs = [];
  if (reads.length === 0) return outputs;
  const read = async (/** @type {string} */ job) => {
    const result = await readJob(mount, agent, job);
    if (!result) return;
    // After an unload or a change of mode during the read, the core gives no message, and the output goes as it is.
    const text = textOf(result.content);
    const { attach } = mount.send(agent.id, { jobRead: { job, text } });
    const message = noticeMessage(agent, attach?.message ?? { text, summary: job, leads: false });
    if (signal?.aborted) return agent.inject(message);
    outputs.push(message, ...(result.additionalContexts ?? []));
    mount.inboxes.noteClaimed(agent, message);
  };
  const settled = new AbortController();
  const stopped = new Promise((resolve) => signal?.addEventListener('abort', resolve, { signal: settled.signal }));
  await Promise.race([Promise.all(reads.map(read)), stopped]).finally(() => settled.abort());
  return outputs;
}
