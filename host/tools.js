// The three tool hooks. Each passes control on, and keeps what other plugins decide.

import { boundedArguments } from './arguments.js';
import { withHints } from './hints.js';
import { textOf } from './messages.js';
import { ModelCalls } from './model-calls.js';
import { isWait } from './waits.js';

/** @import { Action, Agent, Exec, ToolDecision, ToolResult } from './types.js' */
/** @import { Movable } from './foreground.js' */
/** @import { Mount } from './mount.js' */
/** @import { Wait } from './waits.js' */

/**
 * A call that the core has said something about.
 * @typedef {object} Call
 * @property {string} id
 * @property {Agent} agent
 * @property {string[]} texts to add to its result
 * @property {number} [maxChars] set while the core waits for its result
 * @property {Wait} [wait]
 * @property {Movable} [movable]
 * @property {AbortController} [cut] stops a program
 * @property {boolean} [isUnseen] its job was hidden from us
 * @property {boolean} [cancels]
 */

const FIRST = { prepend: true };
/** These listeners pass on every call that was not judged here, so the host need not filter them by scope. */
const FOR_KNOWN_CALLS = { prepend: true, global: true };

export class ToolHooks {
  /** @type {WeakMap<Exec, Call>} */
  #calls = new WeakMap();
  /** @type {WeakMap<Agent, Map<unknown, Call>>} Running programs, by token. */
  #programs;
  #count = 0;
  #listensAround = false;
  #mount;

  /** @param {Mount} mount */
  constructor(mount) {
    this.#mount = mount;
    this.#programs = mount.agents.table();
    this.modelCalls = new ModelCalls(mount.agents.table());
  }

  listen() {
    const { ctx } = this.#mount;
    /** @type {(exec: Exec, next: () => Promise<ToolDecision>) => Promise<ToolDecision>} */
    const before = (exec, next) => Promise.resolve(next()).then((theirs) => this.#before(exec, theirs));
    ctx.on('tools/pre-execute', before, FIRST);
    ctx.on('tools/post-execute', this.#after.bind(this), FOR_KNOWN_CALLS);
  }

  /** Most calls need no hand around them, so a host pays for this listener only once one has. */
  #listenAround() {
    if (this.#listensAround) return;
    this.#listensAround = true;
    this.#mount.ctx.on('tools/execute', (exec, next) => this.#around(exec, next), FOR_KNOWN_CALLS);
  }

  /**
   * @param {Exec} exec
   * @param {ToolDecision} theirs
   * @returns {ToolDecision}
   */
  #before(exec, theirs) {
    if (theirs?.kind === 'deny' || theirs?.kind === 'cancel') return theirs;
    try {
      const reason = this.#judge(exec);
      return reason === undefined ? theirs : { kind: 'deny', reason };
    } catch (error) {
      this.#mount.report('judging calls', error);
      return theirs;
    }
  }

  /**
   * @param {Exec} exec
   * @returns {string | undefined} the reason to deny it
   */
  #judge(exec) {
    const mount = this.#mount;
    const { agent, name: tool } = exec;
    if (!mount.agents.guards(agent)) return undefined;
    const program = exec.parent ? this.#programs.get(agent)?.get(exec.parent) : undefined;
    const step = exec.parent ? program && null : this.modelCalls.step(exec, agent);
    if (step === undefined) return undefined;

    const id = String(++this.#count);
    mount.unseenJob = undefined;
    const judged = { id, tool, arguments: boundedArguments(exec.arguments), program: program?.id, step };
    const actions = mount.send(agent.id, { call: judged });
    if (actions.length === 0) return undefined;

    /** @type {Call} */
    const call = { id, agent, texts: [], isUnseen: mount.unseenJob !== undefined };
    this.#calls.set(exec, call);
    let denial;
    for (const action of actions) {
      if (action.do === 'watch') call.maxChars = action.maxChars;
      else if (isWait(action)) call.wait = mount.waits.admit(agent, action);
      else if (action.do === 'movable') call.movable = { id, agent, asksAtTimeout: action.asksAtTimeout };
      else if (action.do === 'cutProgram') program?.cut?.abort('stopped by wait-guard');
      else if (action.do === 'refuse') denial = action.text;
      else note(call, action);
    }
    if (tool === 'run_code' && call.maxChars !== undefined) {
      call.cut = new AbortController();
      this.#programs.set(agent, (this.#programs.get(agent) ?? new Map()).set(exec.token, call));
    }
    if (call.wait || call.movable || call.cut) this.#listenAround();
    return denial;
  }

  /**
   * @param {Exec} exec
   * @param {() => Promise<ToolResult>} next
   * @returns {Promise<ToolResult>}
   */
  #around(exec, next) {
    const call = this.#calls.get(exec);
    if (!call) return next();
    const { agent, wait, movable, cut } = call;
    const body = wait ? () => this.#mount.waits.run(exec, agent, wait, next) : next;
    if (movable) return this.#mount.foreground.run(exec, movable, body);
    return cut ? this.#runProgram(exec, cut.signal, body) : body();
  }

  /**
   * @param {Exec} exec
   * @param {AbortSignal} cut
   * @param {() => Promise<ToolResult>} next
   */
  async #runProgram(exec, cut, next) {
    const original = exec.signal;
    const swapped = this.#mount.attempt(
      'stopping programs',
      () => (exec.signal = AbortSignal.any(original ? [original, cut] : [cut])),
    );
    try {
      return await next();
    } finally {
      if (swapped) exec.signal = original;
    }
  }

  /**
   * @param {Exec} exec
   * @param {Call} call
   * @param {ToolResult} result
   */
  #report(exec, call, result) {
    const { id, agent, maxChars } = call;
    if (maxChars === undefined) return;
    call.maxChars = undefined;
    if (call.cut) this.#programs.get(agent)?.delete(exec.token);
    this.#mount.attempt('judging results', () => {
      const isError = result.isError === true;
      if (call.isUnseen && !isError)
        this.#mount.report('the wait budget', 'the job service hides jobs from this plugin');
      const text = textOf(result.content);
      if (!exec.parent) this.#mount.context.follow(agent, exec.callId, id);
      const outcome = {
        id,
        text: text.slice(0, maxChars),
        clipped: text.length > maxChars,
        isError,
        waitedMs: call.wait?.waitedMs,
      };
      for (const action of this.#mount.send(agent.id, { result: outcome })) note(call, action);
    });
  }

  /**
   * @param {Exec} exec
   * @param {ToolResult} result
   * @param {() => Promise<ToolDecision>} next
   */
  #after(exec, result, next) {
    const call = this.#calls.get(exec);
    if (!call) return next();
    this.#calls.delete(exec);
    this.#report(exec, call, result);
    if (call.texts.length === 0 && !call.cancels) return next();
    return Promise.resolve(next()).then((theirs) => {
      const cause = { kind: 'hook', reason: 'wait-guard' };
      if (call.cancels) this.#mount.attempt('ending the turn', () => call.agent.cancel(cause, { keepInbox: true }));
      return this.#mount.attempt('adding hints', () => withHints(theirs, result, call.agent, call.texts)) ?? theirs;
    });
  }
}

/**
 * @param {Call} call
 * @param {Action} action
 */
function note(call, action) {
  if (action.do === 'hint' || action.do === 'refuse') call.texts.push(action.text);
  if (action.do === 'cancelTurn') call.cancels = true;
}
