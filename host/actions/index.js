// Carries out the core's actions. The type checker requires a case here for every action that the core has.

import { killQuietly } from '../compat/jobs.js';
import { show } from '../hooks/command.js';
import { noticeMessage } from '../messages.js';
import { publish } from './records.js';
import { reportAtExit } from './report.js';

/** @import { Mount } from '../mount.js' */
/** @import { Action } from '../protocol.js' */

/**
 * @template {Action['do']} Name
 * @typedef {Extract<Action, {do: Name}>} Named
 */
/**
 * The actions that concern the call or the request in the hands of the hook that sent the event. Only that hook
 * can carry them out.
 * @typedef {{[Name in Action['do']]?: Named<Name>} & {hints: string[], reads: Named<'read'>[]}} Orders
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
    case 'abortableWait':
    case 'answer':
    case 'attach':
    case 'cancelTurn':
    case 'cutProgram':
    case 'fallback':
    case 'movable':
    case 'park':
    case 'pause':
    case 'putBack':
    case 'refuse':
    case 'repeat':
    case 'repeatable':
    case 'reply':
    case 'screen':
    case 'section':
    case 'sleep':
    case 'strip':
    case 'terminalWait':
    case 'wait':
    case 'watch':
      return Object.assign(orders, { [action.do]: action });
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
      return mount.waits.end(agents.get(id));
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
    default:
      return reject(action);
  }
}

/** @param {Named<'endTurn' | 'unknown'>} action only a host that cannot intercept a request is sent `endTurn` */
function reject(action) {
  throw new Error(`the adapter has no action "${action.do}"`);
}
