// One mounting of the plugin: sends events to its core, and carries out what comes back.

import { Agents } from './agents.js';
import { Alarms } from './alarms.js';
import { Clock } from './clock.js';
import { show } from './command.js';
import { ModelContext } from './context.js';
import { answer } from './facts.js';
import { Foreground } from './foreground.js';
import { pauseGoal } from './goals.js';
import { Holds } from './holds.js';
import { wake } from './inbox.js';
import { toJson } from './json.js';
import { noticeMessage } from './messages.js';
import { reportAtExit } from './report.js';
import { Requests } from './requests.js';
import { Waits } from './waits.js';

/** @import { Action, Context, NativeGuard, Setup } from './types.js' */

/** @typedef {(this: any, first: any, second: any) => void} Listener */

/** The actions that this adapter carries out beyond the basic ones. */
const ABILITIES = [
  'alarm',
  'move',
  'sleep',
  'abortableWait',
  'terminalWait',
  'followUp',
  'inject',
  'pauseGoal',
  'endChild',
  'keep',
  'intercept',
  'report',
];
const MAX_REPORTS = 64;
/** @type {readonly Action[]} */
const NO_ACTIONS = Object.freeze([]);

export class Mount {
  closed = false;
  clock = new Clock();
  agents = new Agents(this);
  holds = new Holds(this);
  waits = new Waits(this);
  foreground = new Foreground(this);
  alarms = new Alarms(this);
  requests = new Requests(this);
  context = new ModelContext(this);
  /** @type {string | undefined} The last job that the host would not show us. */
  unseenJob;
  /** @type {string | undefined} Why the host went back to this mount's config from a later one. */
  rejectedEdit;
  /** @type {Set<string>} */
  #printed = new Set();

  /**
   * @param {Context} ctx
   * @param {NativeGuard} guard
   */
  constructor(ctx, guard) {
    this.ctx = ctx;
    this.guard = guard;
    /** @type {Setup} */
    this.setup = JSON.parse(guard.setup());
  }

  introduce() {
    this.attempt('the newer actions', () => this.send('', { host: { can: ABILITIES } }));
  }

  /**
   * Carries out the actions that concern agents, and gives all of them for the caller's own.
   * @param {string} agent
   * @param {object} event
   * @param {number} [now]
   * @returns {readonly Action[]}
   */
  send(agent, event, now = this.clock.now()) {
    if (this.closed) return NO_ACTIONS;
    const reply = this.guard.handle(now, agent, toJson(event), this.#ask);
    /** @type {Action[]} */
    const actions = JSON.parse(reply);
    for (const action of actions) this.attempt(action.do, () => this.#carryOut(agent, action));
    return actions;
  }

  /**
   * Runs something that may fail. The guard fails open, so a fault is only reported.
   * @template T
   * @param {string} place
   * @param {() => T} work
   * @returns {T | undefined}
   */
  attempt(place, work) {
    try {
      return work();
    } catch (error) {
      return this.report(place, error);
    }
  }

  /**
   * Makes a listener that cannot throw into the host.
   * @param {string} event
   * @param {Listener} listener
   * @returns {Listener}
   */
  contain(event, listener) {
    const mount = this;
    return function (first, second) {
      try {
        if (!mount.closed) listener.call(this, first, second);
      } catch (error) {
        mount.report(event, error);
      }
    };
  }

  /**
   * @param {string} event
   * @param {Listener} listener
   */
  observe(event, listener) {
    this.ctx.on(event, this.contain(event, listener));
  }

  /**
   * One broken host call can fail in several places, and one place with ever new messages.
   * @param {string} place
   * @param {unknown} error
   * @returns {undefined}
   */
  report(place, error) {
    const cause = String(error instanceof Error ? error.message : error)
      .replace(/\s+/g, ' ')
      .slice(0, 200);
    if (this.closed || this.#printed.has(cause) || this.#printed.has(place)) return;
    this.#warn(`[wait-guard] going on without ${place}: ${cause}`);
    this.#printed.add(place).add(cause);
  }

  close() {
    this.attempt('keeping state', () => this.agents.announceUnloading());
    this.closed = true;
    // A fiber that is only restarting keeps its id.
    if (this.ctx.fiber?.uid) this.holds.handOver();
    else this.holds.releaseAll();
    this.alarms.clear();
    this.waits.endAll();
    this.foreground.close();
  }

  /** @param {string} line */
  #warn(line) {
    if (this.#printed.has(line) || this.#printed.size > 3 * MAX_REPORTS) return;
    this.#printed.add(line);
    console.error(line);
  }

  /** @param {string} json */
  #ask = (json) => {
    const question = JSON.parse(json);
    return this.attempt(`the host's ${question.ask} facts`, () => toJson(answer(this, question))) ?? 'null';
  };

  /**
   * @param {string} id
   * @param {Action} action
   */
  #carryOut(id, action) {
    switch (action.do) {
      case 'hold':
        return this.holds.renew(action.agent, action.timerMs);
      case 'list':
        return this.holds.list(action.agent);
      case 'release':
        return this.holds.release(action.agent, action.message);
      case 'endWaits':
        return this.waits.end(this.agents.get(id));
      case 'move':
        return this.foreground.move(action);
      case 'wake':
        return wake(this, this.agents.get(id), action.message);
      case 'show':
        return show(this, this.agents.byId(action.agent) ?? this.agents.get(id), action.text);
      case 'alarm':
        return this.alarms.set(action.agent, action.ms);
      case 'followUp':
      case 'inject': {
        const agent = this.agents.byId(action.agent);
        return agent?.[action.do === 'inject' ? 'inject' : 'followup'](noticeMessage(agent, action.message));
      }
      case 'pauseGoal':
        return pauseGoal(this, this.agents.get(action.agent));
      case 'endChild':
        return this.agents.byId(action.agent)?.cancel({ kind: 'hook', reason: 'wait-guard' }, {});
      case 'keep':
        return this.agents.keep(id, action.state);
      case 'intercept':
        return this.requests.intercept(action.agent, action.withoutTools);
      case 'report':
        return reportAtExit(action);
      case 'warn':
        return this.#warn(action.text);
      default:
        return undefined;
    }
  }
}
