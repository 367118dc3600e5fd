// Carries out the core's actions. The type checker requires each action to have a case here, or to be a `HookAction`.

import { killQuietly } from '../compat/jobs.js';
import { show } from '../hooks/command.js';
import { noticeMessage } from '../messages.js';
import { publish } from './records.js';
import { reportAtExit } from './report.js';
import { endWaits } from './waits.js';

/** @import { Mount } from '../mount.js' */
/** @import { Action } from '../protocol.js' */

/**
 * @template {Action['do']} Name
 * @typedef {Extract<Action, {do: Name}>} Named
 */
/**
 * The actions that concern the call or the request at hand. Only the hook that sent the event can carry them out.
 * @typedef {Named<'abortableWait' | 'answer' | 'attach' | 'cancelTurn' | 'cutProgram' | 'fallback' | 'movable' | 'park'
 *   | 'pause' | 'putBack' | 'refuse' | 'repeat' | 'repeatable' | 'reply' | 'screen' | 'section' | 'sleep' | 'strip'
 *   | 'terminalWait' | 'wait' | 'watch'>} HookAction
 */
/**
 * What one event leaves for its hook to do: each such action under its name, and lists of those that may come twice.
 * @typedef {{[Name in HookAction['do']]?: Named<Name>} & {hints: string[], reads: Named<'read'>[]}} Orders
 */

/** Why the host's log says that a turn was cancelled. */
export const CANCEL_CAUSE = { kind: 'hook', reason: 'wait-guard' };

/**
 * @param {Mount} mount
 * @param {string} id the agent that the event was about
 * @param {Action} action
 * @param {Orders} orders
 * @returns {unknown}
 */
export function carryOut(mount, id, action, orders) {
  const { agents, holds } = mount;
  switch (action.do) {
    case 'hint':
      return orders.hints.push(action.text);
    case 'read':
      return orders.reads.push(action);
    case 'hold':
      return holds.renew(action.agent, action.timerMs);
    case 'list':
      return holds.list(action.agent);
    case 'release':
      return holds.release(action.agent, action.message);
    case 'endWaits':
      return endWaits(agents.get(id));
    case 'move':
      return mount.foreground.move(action);
    case 'kill':
      return killQuietly(mount, agents.get(id), action.job);
    case 'wake':
      return mount.inboxes.wake(agents.get(id), action.message);
    case 'restore':
      return mount.inboxes.restore(agents.get(id), action.message);
    case 'show':
      return show(mount, agents.byId(action.agent) ?? agents.get(id), action.text);
    case 'alarm':
      return mount.alarms.set(action.agent, action.ms);
    case 'followUp':
    case 'inject': {
      const agent = agents.byId(action.agent);
      if (!agent) return undefined;
      const deliver = () => agent[action.do === 'inject' ? 'inject' : 'followup'](noticeMessage(agent, action.message));
      return mount.isLeaving ? mount.afterLeaving(agent, deliver) : deliver();
    }
    case 'pauseGoal': {
      const [goals, agent] = [mount.ctx.get('goals'), agents.get(action.agent)];
      const goal = goals.get(agent);
      return goals.pause(agent, { id: goal.id, revision: goal.revision });
    }
    case 'endChild':
      return agents.byId(action.agent)?.cancel(CANCEL_CAUSE, {});
    case 'keep':
      return agents.keep(id, action.state);
    case 'intercept':
      return mount.requests.intercept(action.agent);
    case 'publish':
      return publish(mount, action);
    case 'report':
      return reportAtExit(action);
    case 'warn':
      return mount.warn(action.text);
    // Only a host that cannot intercept a request is sent `endTurn`.
    case 'endTurn':
    case 'unknown':
      throw new Error(`the adapter has no action "${action.do}"`);
    default:
      return Object.assign(orders, { [action.do]: /** @satisfies {HookAction} */ (action) });
  }
}
