// Follows agents and subagents from their creation to their disposal.

import { eventsBeforeResume, ownEvents } from '../compat/session-log.js';
import { forgetOutput } from '../compat/unread-output.js';
import { entriesBeforeResume, pastOf } from './past.js';

/** @import { Agent, SessionEvent } from '../types.js' */
/** @import { Mount } from '../mount.js' */

/**
 * The mount that guards each agent, so that nothing is done twice if the plugin is mounted twice.
 * @type {WeakMap<Agent, Mount>}
 */
const guardians = new WeakMap();

/**
 * What the core of an unloaded mount asked to keep for the next.
 * @type {WeakMap<Agent, string>}
 */
const kept = new WeakMap();

/** @type {WeakMap<Agent, any>} The object that the host filters each agent's listeners with. */
const scopes = new WeakMap();

/** Marks a disposed agent, so that a late event does not revive it and no table has to remember it. */
const DISPOSED = Symbol('disposed');

/** @param {Agent | undefined} agent */
function parentOf(agent) {
  const header = agent?.session?.header;
  // A forked session has the field too, and is no one's subagent.
  return header?.origin === 'subagent' ? header.parentSession : undefined;
}

export class Agents {
  /** @type {Map<string, Agent>} */
  #live = new Map();
  /** @type {WeakMap<object, unknown>[]} */
  #tables = [guardians, kept, scopes];
  /** @type {WeakMap<Agent, true>} */
  #registered = this.table();
  /** @type {WeakMap<Agent, string | undefined>} How the last turn ended, until the agent's status changes. */
  #turnEnds = this.table();
  #knowsLiveAgents = false;
  #mount;

  /** @param {Mount} mount */
  constructor(mount) {
    this.#mount = mount;
  }

  /**
   * Makes a map whose keys are agents or sessions, and whose entries are deleted when the agent is disposed. A WeakMap
   * that is left to the garbage collector grows between two collections, and never shrinks again.
   * @returns {WeakMap<object, any>}
   */
  table() {
    const table = new WeakMap();
    this.#tables.push(table);
    return table;
  }

  /** @param {string} id */
  byId(id) {
    return this.#live.get(id);
  }

  /** Any one live agent, as a sample of what this host's agents have. */
  any() {
    return this.#live.values().next().value;
  }

  /**
   * `byId` for an agent that is known to exist, because the core has just named it.
   * @param {string} id
   */
  get(id) {
    return /** @type {Agent} */ (this.#live.get(id));
  }

  /** @param {Agent} agent */
  scopeOf(agent) {
    return scopes.get(agent);
  }

  /**
   * The mount that guards this agent: the first that saw it and is still loaded.
   * @param {Agent} agent
   */
  guardian(agent) {
    this.#register(agent);
    const guardian = guardians.get(agent);
    if (guardian && !guardian.closed) return guardian;
    guardians.set(agent, this.#mount);
    return this.#mount;
  }

  /**
   * Whether this mount is the one that guards the agent, and the agent has not been disposed.
   * @param {Agent | undefined} agent
   * @returns {agent is Agent}
   */
  guards(agent) {
    return !!agent && this.guardian(agent) === this.#mount && this.#live.get(agent.id) === agent;
  }

  announceUnloading() {
    for (const agent of this.#live.values()) {
      if (guardians.get(agent) !== this.#mount) continue;
      if (this.#mount.isLeaving) this.#mount.send(agent.id, { leaving: {} });
      this.#mount.send(agent.id, { unloading: {} });
    }
  }

  /**
   * @param {string} id
   * @param {string} state
   */
  keep(id, state) {
    kept.set(this.get(id), state);
  }

  /** Whether the agents from before the load are known. */
  knowsLiveAgents() {
    return this.#knowsLiveAgents;
  }

  listen() {
    const mount = this.#mount;
    const agents = this;
    this.#registerLiveAgents();
    for (const agent of this.#live.values()) mount.attempt('the session log', () => this.#reportIfIdle(agent));
    mount.observe('agent/status', function ({ agent, status }) {
      scopes.set(agent, this);
      if (!agents.guards(agent)) return;
      const turnEnd = agents.#turnEnds.get(agent);
      agents.#turnEnds.delete(agent);
      if (status !== 'idle') return;
      // Host 0.1 logs no end for a turn that is stopped before the model's response begins.
      mount.send(agent.id, { idle: { turnEnd: turnEnd ?? 'aborted' } });
      mount.inboxes.forgetClaimed(agent);
    });
    mount.observe('agent/created', function ({ agent }) {
      scopes.set(agent, this);
      // A resumed agent is registered now, once the host has finished setting it up. A new one can wait for its
      // first event.
      const register = () => eventsBeforeResume(agent.session) && agents.#register(agent);
      setImmediate(() => mount.closed || mount.attempt('the session log', register));
    });
    mount.observe('agent/disposed', ({ agent }) => {
      Reflect.defineProperty(agent, DISPOSED, { value: true });
      if (this.#live.get(agent.id) !== agent) return;
      mount.send(agent.id, { gone: {} });
      this.#live.delete(agent.id);
      mount.wrappers.remove(agent);
      forgetOutput(mount, agent);
      for (const table of this.#tables) for (const key of [agent, agent.session]) table.delete(key);
    });
    mount.observe('subagent/start', ({ id }) => {
      const child = this.#live.get(id) ?? mount.attempt('the agent registry', () => this.#find(id));
      if (child) this.#register(child);
      mount.send(id, { childStarted: { parent: parentOf(child) ?? null } });
    });
    mount.observe('subagent/end', ({ id }) => void mount.send(id, { childEnded: {} }));
  }

  /**
   * Registers the agents that were there before the plugin. The host's registry may load later, so this is
   * tried again until it works.
   */
  #registerLiveAgents() {
    if (this.#knowsLiveAgents) return;
    /** @type {Agent[] | undefined} */
    const live = this.#mount.attempt('the agent registry', () => this.#mount.ctx.get('agents')?.list?.());
    this.#knowsLiveAgents = live !== undefined;
    const depth = (/** @type {Agent} */ agent) => agent.session?.header?.delegationDepth ?? 0;
    for (const agent of [...(live ?? [])].sort((a, b) => depth(a) - depth(b))) this.#register(agent);
  }

  /**
   * @param {Agent} agent
   * @param {SessionEvent} event
   */
  sessionEvent(agent, { type, data }) {
    if (type === 'turn/end') this.#turnEnds.set(agent, data.reason?.kind);
    // A turn that is held for a goal must not stay held once the person has paused or cleared it.
    const review = () => this.#mount.attempt('goals', () => this.#mount.send(agent.id, { timer: {} }));
    if (type === 'goal/change') queueMicrotask(review);
    if (type === 'approval/asked' || type === 'approval/decided')
      this.#mount.send(agent.id, { approval: { pending: type === 'approval/asked' } });
  }

  /**
   * @param {string} id
   * @returns {Agent | undefined}
   */
  #find(id) {
    return this.#mount.ctx.get('agents')?.get?.(id);
  }

  /**
   * Sends `foundIdle` if this agent, which was there before the plugin, is idle after a turn that ran to its end.
   * @param {Agent} agent
   */
  #reportIfIdle(agent) {
    if (agent.status !== 'idle' || !this.guards(agent)) return;
    const lastEnd = ownEvents(agent.session)?.findLast(({ type }) => type === 'turn/end');
    if (lastEnd?.data.reason?.kind === 'completed') this.#mount.send(agent.id, { foundIdle: {} });
  }

  /**
   * Tells the core of an agent and of its past, unless that has been done.
   * @param {Agent} agent
   */
  #register(agent) {
    const mount = this.#mount;
    if (this.#registered.has(agent) || DISPOSED in agent) return;
    this.#registered.set(agent, true);
    this.#live.set(agent.id, agent);
    this.#registerLiveAgents();
    const { personSources, excerptChars } = mount.setup;
    const history = mount.attempt('the session log', () => pastOf(agent, (id) => this.#find(id), personSources));
    mount.send(agent.id, {
      seen: { parent: parentOf(agent), modeChanges: [], createdAt: 0, pastOpenings: [], ...history },
    });
    const state = kept.get(agent);
    if (kept.delete(agent) && state) mount.send(agent.id, { kept: { state } });
    // Stop raises no event for an idle agent, though a command that was moved for it may still be running.
    mount.wrappers.add(agent, 'cancel', (cancel, cause, ...rest) => {
      const isMissed = agent.status === 'idle' && cause?.kind === 'user' && this.guards(agent);
      const outcome = cancel(cause, ...rest);
      if (isMissed) mount.attempt('Stop', () => mount.send(agent.id, { idle: { turnEnd: 'aborted' } }));
      return outcome;
    });
    const earlier = mount.attempt('the session log', () => entriesBeforeResume(agent, excerptChars));
    if (earlier) mount.send(agent.id, { resumed: { past: earlier } });
  }
}
