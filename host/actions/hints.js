// Adds the core's texts to a call's result, on top of what other plugins have made of it.

import { noticeMessage, textBlock } from '../messages.js';

/** @import { Agent, Block, ToolDecision, ToolResult } from '../types.js' */

/** A client draws a command as failed only if its result ends like this. */
const EXIT_STATUS = /\n\[(?:exit code: \d+|killed by signal: [^\]\n]+)\]$/;

/**
 * @param {Block[]} content
 * @param {string} text
 * @returns {Block[]}
 */
function withText(content, text) {
  const onlyText = content.length === 1 ? content[0].text : undefined;
  // Providers join blocks with nothing between them, so the new block brings its own line break.
  if (onlyText === undefined) return [...content, textBlock(`\n${text}`)];
  // A client shows a command's output only if it is one block, so the text goes into that block, before the
  // exit status.
  const end = EXIT_STATUS.exec(onlyText)?.index ?? onlyText.length;
  return [textBlock(`${onlyText.slice(0, end)}\n${text}${onlyText.slice(end)}`)];
}

/**
 * @param {ToolDecision} decision
 * @param {ToolResult} result
 * @param {Agent} agent
 * @param {string[]} hints
 * @param {string} [fallback] the text of a moved call, which is lost if another plugin replaces the result's value
 * @returns {ToolDecision}
 */
export function withHints(decision, result, agent, hints, fallback) {
  const text = [...('value' in decision && fallback ? [fallback] : []), ...hints].join('\n');
  if (!text) return decision;
  if (decision.kind === 'block') return { ...decision, feedback: withText(decision.feedback ?? [], text) };
  if ('value' in decision) {
    const context = noticeMessage(agent, { text, summary: 'wait-guard', leads: false });
    return { ...decision, additionalContexts: [...(decision.additionalContexts ?? []), context] };
  }
  return { ...decision, content: withText(decision.content ?? result.content, text) };
}
