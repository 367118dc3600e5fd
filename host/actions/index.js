// Carries out the core's actions. The type checker requires a case here for every action that the core has.

import { killQuietly } from '../compat/jobs.js';
import { show } from '../hooks/command.js';
import { noticeMessage } from '../messages.js';
import { reportAtExit } from './report.js';

/** @import { Mount } from '../mount.js' */
/** @import { Ability, Action } from '../protocol.js' */

/**
 * @template {Action['do']} Name
 * @typedef {Extract<Action, {do: Name}>} Named
 */
/**
 * What only the hook that sent the event can carry out, because it concerns the call or request in its hands.
 * @typedef {object} Orders
 * @property {string[]} hints
 * @property {string} [denial]
 * @property {Named<'watch'>} [watch]
 * @property {Named<'wait' | 'sleep' | 'abortableWait' | 'terminalWait'>} [wait]
 * @property {Named<'movable'>} [movable]
 * @property {Named<'answer' | 'fallback' | 'screen'>} [request]
 * @property {Named<'reply'>} [reply]
 * @property {string} [section]
 * @property {boolean} [cutsProgram]
 * @property {boolean} [cancelsTurn]
 * @property {boolean} [parks]
 */

/** @type {Ability[]} What this adapter carries out beyond the basic actions. */
export const ABILITIES = [
  'abortableWait',
  'alarm',
  'endChild',
  'followUp',
  'inject',
  'intercept',
  'keep',
  'kill',
  'move',
  'pauseGoal',
  'report',
  'restore',
  'screen',
  'sleep',
  'terminalWait',
];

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
    case 'watch':
      return (orders.watch = action);
    case 'refuse':
      return (orders.denial = action.text);
    case 'hint':
      return orders.hints.push(action.text);
    case 'wait':
    case 'sleep':
    case 'abortableWait':
    case 'terminalWait':
      return (orders.wait = action);
    case 'movable':
      return (orders.movable = action);
    case 'answer':
    case 'fallback':
    case 'screen':
      return (orders.request = action);
    case 'reply':
      return (orders.reply = action);
    case 'section':
      return (orders.section = action.text);
    case 'cutProgram':
      return (orders.cutsProgram = true);
    case 'cancelTurn':
      return (orders.cancelsTurn = true);
    case 'park':
      return (orders.parks = true);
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
      return agent?.[action.do === 'inject' ? 'inject' : 'followup'](noticeMessage(agent, action.message));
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
