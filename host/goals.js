// The host's goals, which start a new round whenever the agent goes idle.

/** @import { Agent } from './types.js' */
/** @import { Mount } from './mount.js' */

/**
 * @param {Mount} mount
 * @param {Agent} agent
 */
export function hasActiveGoal({ ctx }, agent) {
  const goal = ctx.get('goals')?.get(agent);
  return goal?.phase === 'active' && goal.activation === 'armed';
}

/**
 * @param {Mount} mount
 * @param {Agent} agent
 */
export function pauseGoal({ ctx }, agent) {
  const goals = ctx.get('goals');
  const { id, revision } = goals.get(agent);
  goals.pause(agent, { id, revision });
}
