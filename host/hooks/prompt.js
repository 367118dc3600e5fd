// The system-prompt section for agents that can delegate.

import { configsFor } from '../compat/registry.js';

/** @import { Agent } from '../types.js' */
/** @import { Mount } from '../mount.js' */

/** Just after the host's own section on subagents. */
const ORDER_WITHOUT_SLOTS = 116.6;
const VARIABLE = 'wait_guard_policy';

/**
 * @param {Mount} mount
 * @param {any} systemPrompt
 * @param {string} policy
 */
export function registerSection(mount, systemPrompt, policy) {
  // The host expands `{{x}}` in a section, but not in a variable's value.
  const isQuoted = policy.includes('{{') && typeof systemPrompt.variable === 'function';
  if (isQuoted) systemPrompt.variable(VARIABLE, () => policy);
  const text = isQuoted ? `{{${VARIABLE}}}` : policy.replace(/\{(?=\{)/g, '{ ');
  const slot = mount.attempt('the prompt slot', () => systemPrompt.getSectionOrder?.('TOOL_SUBAGENT'));
  systemPrompt.section({
    name: 'wait-guard',
    order: Number.isFinite(slot) ? slot + 0.1 : ORDER_WITHOUT_SLOTS,
    text: (/** @type {{agent?: Agent, scope?: unknown}} */ { agent, scope } = {}) =>
      agent && mount.attempt('the prompt section', () => applies(mount, agent, scope)) ? text : '',
  });
}

/**
 * @param {Mount} mount
 * @param {Agent} agent
 * @param {unknown} scope
 */
function applies(mount, agent, scope) {
  const { section } = mount.agents.guardian(agent).send(agent.id, { prompt: {} });
  return section !== undefined && canDelegate(mount, agent, scope ?? agent);
}

/**
 * @param {Mount} mount
 * @param {Agent} agent
 * @param {unknown} scope
 */
function canDelegate(mount, agent, scope) {
  const [subagents, tools] = [mount.ctx.get('subagents'), mount.ctx.get('tools')];
  if (!subagents) return false;
  const depth = agent.session.header.delegationDepth ?? 0;
  const configs = configsFor(mount, agent, 'tool-subagent');
  return (configs.length > 0 ? configs : [{}]).some(({ toolName = mount.setup.subagentTool, maxDepth }) => {
    const limit = subagents.resolveMaxDepth ? subagents.resolveMaxDepth(maxDepth) : maxDepth;
    return !(depth >= limit) && (!tools?.get || tools.get(toolName, scope) !== undefined);
  });
}
