// The system-prompt section that tells an agent how to wait.

/** @import { Agent } from '../types.js' */
/** @import { Mount } from '../mount.js' */

/** Just after the host's own section on subagents, for a host that cannot be asked where that is. */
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
  const slot = mount.attempt('the prompt slot', () => systemPrompt.getSectionOrder?.('TOOL_SUBAGENT'));
  systemPrompt.section({
    name: 'wait-guard',
    order: Number.isFinite(slot) ? slot + 0.1 : ORDER_WITHOUT_SLOTS,
    text(/** @type {{agent?: Agent}} */ { agent } = {}) {
      const ask = () => agent && mount.agents.guardian(agent).send(agent.id, { prompt: {} }).section?.text;
      const text = mount.attempt('the prompt section', ask) ?? '';
      return isQuoted && text === policy ? `{{${VARIABLE}}}` : text.replace(/\{(?=\{)/g, '{ ');
    },
  });
}
