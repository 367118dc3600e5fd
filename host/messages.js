// Converts messages between the host's form and the core's.

/** @import { Agent, Block, Message, SessionEvent, Source } from './types.js' */
/** @import { Mount } from './mount.js' */
/** @import * as core from './protocol.js' */

/**
 * The messages in an agent's inbox: first those for its next step, then those that wait for a turn of their own.
 * @param {Agent} agent
 */
export const pending = ({ inbox }) => [...inbox.nextStep, ...inbox.nextTurn];

/**
 * Whether an event is a reply with something in it. A request that the guard left out is logged as an empty reply.
 * @param {SessionEvent} event
 */
export const isReply = ({ type, data }) => type === 'assistant/message' && data.message.content.length > 0;

/**
 * From log format 4 on, the `kind` of a message's source is the name of the plugin that made it.
 * Before that, it was `plugin`.
 * @param {Agent} agent
 */
export const namesProducers = (agent) => (agent.session.header.version ?? 0) >= 4;

/** @param {Source | undefined} source */
export const sourceName = (source) => String((source?.kind === 'plugin' ? source.plugin : source?.kind) ?? 'plugin');

/**
 * @param {Mount} mount
 * @param {Message} message
 * @param {boolean} [nextTurn]
 * @returns {core.Message}
 */
export const describe = ({ setup }, { id, source, content }, nextTurn = false) => ({
  id: String(id),
  source: sourceName(source),
  nextTurn,
  sender: source?.senderSessionId,
  summary: source?.summary,
  text: textOf(content).slice(0, setup.excerptChars),
});

/**
 * A message that the session's log format accepts, with or without this plugin.
 * @param {Agent} agent
 * @param {core.Notice} notice
 * @returns {Message}
 */
export function noticeMessage(agent, { text, summary }) {
  const producer = namesProducers(agent) ? { kind: 'wait-guard' } : { kind: 'plugin', plugin: 'wait-guard' };
  const source = { ...producer, form: 'notice', summary };
  return { id: crypto.randomUUID(), role: 'user', content: [textBlock(text)], source };
}

/**
 * @param {string} text
 * @returns {Block}
 */
export const textBlock = (text) => ({ type: 'text', text });

/**
 * A block without text, such as an image, is written as JSON. That has its reference, so a new picture is a new result.
 * @param {Block[] | undefined} content
 */
export const textOf = (content) => (content ?? []).map((block) => block.text ?? JSON.stringify(block)).join('\n');
