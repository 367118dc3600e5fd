// Adds the core's texts to a call's result, on top of what other plugins have made of it.

import { noticeMessage, textBlock } from './messages.js';

/** @import { Agent, Block, ToolDecision, ToolResult } from './types.js' */

/** Clients draw a command as failed only if its result is one block that ends like this. */
const EXIT_STATUS = /\n\[(?:exit code: \d+|killed by signal: [^\]\n]+)\]$/;

/**
 * @param {Block[]} content
 * @param {string} text
 * @returns {Block[]}
 */
function withText(content, text) {
  const only = content.length === 1 ? (content[0].text ?? '') : '';
  const status = EXIT_STATUS.exec(only);
  // Providers join blocks with nothing between them.
  if (!status) return [...content, textBlock(`\n${text}`)];
  return [textBlock(`${only.slice(0, status.index)}\n${text}${status[0]}`)];
}

/**
 * @param {ToolDecision} decision
 * @param {ToolResult} result
 * @param {Agent} agent
 * @param {string[]} hints
 * @returns {ToolDecision}
 */
export function withHints(decision, result, agent, hints) {
  if (hints.length === 0) return decision;
  const text = hints.join('\n');
  if (decision.kind === 'block') return { ...decision, feedback: withText(decision.feedback ?? [], text) };
  if ('value' in decision) {
    const context = noticeMessage(agent, { text, summary: 'wait-guard' });
    return { ...decision, additionalContexts: [...(decision.additionalContexts ?? []), context] };
  }
  return { ...decision, content: withText(decision.content ?? result.content, text) };
}
