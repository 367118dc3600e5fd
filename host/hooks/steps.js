// The hook before each model request, when its new messages are known. It puts a turn off, or adds jobs' outputs.

import { readJob } from '../actions/own-calls.js';
import { describe, noticeMessage, textOf } from '../messages.js';

/** @import { Mount } from '../mount.js' */
/** @import { Named } from '../actions/index.js' */
/** @import { Agent, Message, ToolResult } from '../types.js' */

/** @typedef {{agent: Agent, messages: Message[], step: number, signal?: AbortSignal}} Step */
/** @typedef {{kind: string, messages: Message[]}} Decision */

/** @param {Mount} mount */
export function listenToSteps(mount) {
  /** @type {(step: Step, next: () => Promise<Decision>) => Promise<Decision>} */
  const beforeStep = async (step, next) => {
    if (mount.attempt('the wake cap', () => parkIfOrdered(mount, step))) return { kind: 'enter', messages: [] };
    const decision = await next();
    if (decision?.kind === 'reject' || !decision?.messages?.length) return decision;
    const { messages: theirs } = decision;
    const messages = await withOutputs(mount, step, theirs).catch((error) => mount.report('reading jobs', error));
    return messages ? { ...decision, messages } : decision;
  };
  // This comes first, so that no other plugin adds context to a step that is not taken.
  mount.ctx.on('agent/pre-step', beforeStep, { prepend: true });
}

/**
 * Tells the core that a turn is opening. If it answers `park`, this puts the messages back in the inbox, and says so.
 * @param {Mount} mount
 * @param {Step} step
 */
function parkIfOrdered(mount, { agent, messages, step }) {
  if (step !== 1 || !mount.agents.guards(agent)) return false;
  const orders = mount.send(agent.id, { turnOpening: { messages: messages.map((one) => describe(mount, one)) } });
  if (orders.park) for (const message of messages) agent.inject(message);
  return orders.park;
}

/**
 * Adds the jobs' outputs that the core wants in this request. Gives nothing if it wants none.
 * @param {Mount} mount
 * @param {Step} step
 * @param {Message[]} given
 */
async function withOutputs(mount, { agent, signal }, given) {
  if (signal?.aborted || !mount.agents.guards(agent)) return undefined;
  const { reads } = mount.send(agent.id, { step: { messages: given.map((one) => describe(mount, one)) } });
  if (reads.length === 0) return undefined;
  let messages = given;
  /**
   * @param {Named<'read'>} read
   * @param {ToolResult} result
   * @returns {boolean} whether the model gets all of it
   */
  const deliver = ({ job, notice }, { content, additionalContexts = [] }) => {
    const { attach, putBack } = mount.send(agent.id, { jobRead: { job, text: textOf(content) } });
    messages = [...messages, ...additionalContexts];
    if (!attach) return false;
    const output = noticeMessage(agent, attach.message);
    // The output has been consumed, so Stop must not lose it: it waits in the inbox, or is followed like a message
    // that was taken from there.
    if (signal?.aborted) agent.inject(output);
    else mount.inboxes.noteClaimed(agent, output);
    const { outdates } = attach;
    messages = messages.map((message) => (outdates && message.id === notice ? without(message, outdates) : message));
    messages.push(output);
    return !putBack;
  };
  const all = Promise.all(reads.map((read) => readJob(mount, agent, read.job, (result) => deliver(read, result))));
  const settled = new AbortController();
  const stopped = new Promise((resolve) => signal?.addEventListener('abort', resolve, { signal: settled.signal }));
  await Promise.race([all, stopped]).finally(() => settled.abort());
  return messages;
}

/**
 * The message without these words at its end.
 * @type {(message: Message, words: string) => Message}
 */
function without(message, words) {
  const content = message.content.map((block) =>
    block.text?.endsWith(words) ? { ...block, text: block.text.slice(0, -words.length) } : block,
  );
  return { ...message, content };
}
