// One loaded instance of the plugin, which the host calls a mount. It sends events to its core, and carries out the
// actions that come back.

import { Alarms } from './actions/alarms.js';
import { Holds } from './actions/holds.js';
import { carryOut } from './actions/index.js';
import { Pauses } from './actions/pauses.js';
import { Requests } from './actions/requests.js';
import { Clock } from './clock.js';
import { Foreground } from './compat/foreground.js';
import { isReloading } from './compat/registry.js';
import { allEvents } from './compat/session-log.js';
import { Wrappers } from './compat/wrappers.js';
import { Agents } from './hooks/agents.js';
import { ModelContext } from './hooks/context.js';
import { factsOf } from './hooks/facts.js';
import { Inboxes } from './hooks/inboxes.js';
import { ModelCalls } from './hooks/model-calls.js';
import { toJson } from './json.js';

/** @import { Orders } from './actions/index.js' */
/** @import { Action, Event, Facts, Setup } from './protocol.js' */
/** @import { Context, NativeGuard } from './types.js' */

const MAX_PRINTED_LINES = 192;

export class Mount {
  closed = false;
  /** The plugin is unloading, and no reload is under way. */
  isLeaving = false;
  clock = new Clock();
  wrappers = new Wrappers(this);
  agents = new Agents(this);
  inboxes = new Inboxes(this);
  holds = new Holds(this);
  pauses = new Pauses(this);
  foreground = new Foreground(this);
  alarms = new Alarms(this);
  requests = new Requests(this);
  context = new ModelContext(this);
  modelCalls = new ModelCalls(this.agents);
  /** @type {Set<string>} Internals of the host whose absence shows only when they are needed. */
  foundMissing = new Set();
  /** While the core judged the latest call, the host refused to show the plugin a job that it asked about. */
  metHiddenJob = false;
  /** @type {string | undefined} Why the host went back to this mount's config from a later one. */
  rejectedEdit;
  /** @type {Set<string>} The events that `listenLazily` has been called for. */
  #lateListeners = new Set();
  /** @type {Set<string>} */
  #printed = new Set();
  #facts = factsOf(this);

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

  /**
   * Tells the core of an event, and carries out its actions. Those that only the calling hook can carry out are
   * returned.
   * @param {string} agent
   * @param {Event} event
   * @param {number} [now]
   */
  send(agent, event, now = this.clock.now()) {
    /** @type {Orders} */
    const orders = { hints: [], reads: [] };
    if (this.closed) return orders;
    /** @type {Action[]} */
    const actions = JSON.parse(this.guard.handle(now, agent, toJson(event), this.#ask));
    for (const action of actions) this.attempt(action.do, () => carryOut(this, agent, action, orders));
    return orders;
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
   * Adds a listener that cannot throw into the host.
   * @param {string} event
   * @param {(this: any, first: any, second: any) => void} listener
   * @param {{global: boolean}} [options]
   */
  observe(event, listener, options) {
    const mount = this;
    /** @type {typeof listener} */
    function contained(first, second) {
      if (!mount.closed) mount.attempt(event, () => listener.call(this, first, second));
    }
    this.ctx.on(event, contained, options);
  }

  /**
   * Adds a listener that most sessions never need, unless an earlier call has added one for this event.
   * @type {(...args: Parameters<Context['on']>) => void}
   */
  listenLazily(event, listener, options) {
    if (this.#lateListeners.has(event)) return;
    this.#lateListeners.add(event);
    this.ctx.on(event, listener, options);
  }

  /**
   * Prints a fault, once for each place and once for each cause. That is because one broken host call can fail in
   * several places, and one place can fail with ever new messages.
   * @param {string} place
   * @param {unknown} error
   * @returns {undefined}
   */
  report(place, error) {
    const cause = String(error instanceof Error ? error.message : error)
      .replace(/\s+/g, ' ')
      .slice(0, 200);
    if (this.closed || this.#printed.has(cause) || this.#printed.has(place)) return;
    this.warn(`[wait-guard] going on without ${place}: ${cause}`);
    this.#printed.add(place).add(cause);
  }

  close() {
    this.isLeaving = !isReloading(this);
    this.attempt('keeping state', () => this.agents.announceUnloading());
    this.closed = true;
    if (this.isLeaving) this.holds.releaseAll();
    else this.holds.handOver();
    this.alarms.clear();
    // A command that is running goes on as the host would have run it, and a moved one is the host's job.
    this.wrappers.removeAll();
  }

  /**
   * The plugin also unloads when the host shuts down, and no agent may be started then. So this waits a moment, and
   * does the work only if the agent is still there, and nothing else has woken it meanwhile.
   * @param {import('./types.js').Agent} agent
   * @param {() => void} work
   */
  afterLeaving(agent, work) {
    const registry = this.ctx.get('agents');
    const lastTurn = () => allEvents(agent.session).findLast(({ type }) => type === 'turn/start')?.data.turn;
    const turn = lastTurn();
    const ifStillDue = () => registry?.get(agent.id) === agent && lastTurn() === turn && work();
    setTimeout(() => this.attempt('unloading', ifStillDue), this.setup.reloadMs).unref();
  }

  /** @param {string} line */
  warn(line) {
    if (this.#printed.has(line) || this.#printed.size > MAX_PRINTED_LINES) return;
    this.#printed.add(line);
    console.error(line);
  }

  /**
   * Answers one of the core's questions.
   * @param {string} json
   */
  #ask = (json) => {
    /** @type {{ask: keyof Facts, about: string, id: string}} */
    const { ask, about, id } = JSON.parse(json);
    return this.attempt(`the host's ${ask} facts`, () => toJson(this.#facts[ask](about, id))) ?? 'null';
  };
}
