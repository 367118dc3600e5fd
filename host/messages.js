// Messages between the host's form and the core's.

/** @import { Agent, Block, Message, Notice, Session, Source } from './types.js' */

/** @param {Agent} agent */
export const namesProducers = (agent) => (agent.session.header.version ?? 0) >= 4;

/**
 * A session's log, less what a fork inherited. Undefined where the host does not show it.
 * @param {Session | undefined} session
 */
export const ownEvents = (session) => session?.ownEvents?.() ?? session?.events?.slice(session.header.seedLength ?? 0);

/** @param {Source | undefined} source */
export const sourceName = (source) => String((source?.kind === 'plugin' ? source.plugin : source?.kind) ?? 'plugin');

/**
 * @param {Message} message
 * @param {boolean} nextTurn
 */
export function describe({ id, source }, nextTurn) {
  return {
    id: String(id),
    source: sourceName(source),
    nextTurn,
    sender: source?.senderSessionId,
    summary: source?.summary,
  };
}

/**
 * A message that the session's log format accepts, with or without this plugin.
 * @param {Agent} agent
 * @param {Notice} notice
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
 * An image counts by its reference, so that a new picture is a new result.
 * @param {Block[] | undefined} content
 */
export const textOf = (content) => (content ?? []).map((block) => block.text ?? JSON.stringify(block)).join('\n');
