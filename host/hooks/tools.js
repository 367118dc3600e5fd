// The three tool hooks. Each passes control on, and keeps what other plugins decide.

import { withHints } from '../actions/hints.js';
import { CANCEL_CAUSE } from '../actions/index.js';
import { OUTERMOST } from '../actions/own-calls.js';
import { withField } from '../compat/exec.js';
import { textOf } from '../messages.js';
import { boundedArguments } from './arguments.js';
import { ModelCalls } from './model-calls.js';

/** @import { Orders } from '../actions/index.js' */
/** @import { Admission } from '../actions/waits.js' */
/** @import { Movable } from '../compat/foreground.js' */
/** @import { Mount } from '../mount.js' */
/** @import { Agent, Exec, ToolDecision, ToolResult } from '../types.js' */

/**
 * A call that the core has been told of.
 * @typedef {object} Call
 * @property {string} id
 * @property {Agent} agent
 * @property {Orders} orders
 * @property {boolean} isUnseen the host would not show this plugin the job that the call names
 * @property {Admission} admission
 * @property {Movable} [movable]
 * @property {AbortController} [cut] ends a program
 */

/**
 * @param {Call} call
 * @param {ToolResult} result
 * @returns {import('../protocol.js').CallResult}
 */
function describeResult({ id, orders, admission: { waitedMs } }, { content, isError }) {
  const [text, maxChars] = [textOf(content), orders.watch?.maxChars ?? 0];
  return { id, text: text.slice(0, maxChars), clipped: text.length > maxChars, isError: isError === true, waitedMs };
}

/** @param {Orders} orders */
const waitIn = (orders) => orders.wait ?? orders.sleep ?? orders.abortableWait ?? orders.terminalWait;

/** The ids of calls stay unique through a reload of the plugin, because a wait goes on through it. */
let callCount = 0;

export class ToolHooks {
  /** @type {WeakMap<Exec, Call>} */
  #calls = new WeakMap();
  /** @type {WeakMap<Agent, Map<unknown, Call>>} Running programs, by token. */
  #programs;
  #listensAround = false;
  #mount;

  /** @param {Mount} mount */
  constructor(mount) {
    this.#mount = mount;
    this.#programs = mount.agents.table();
    this.modelCalls = new ModelCalls(mount.agents);
  }

  listen() {
    const { ctx } = this.#mount;
    ctx.on('tools/pre-execute', async (exec, next) => this.#before(exec, await next()), { prepend: true });
    ctx.on('tools/post-execute', (exec, result, next) => this.#after(exec, result, next), OUTERMOST);
  }

  /** The execute hook is registered when it is first needed, which puts it outside the host's tool timeout. */
  #listenAround() {
    if (this.#listensAround) return;
    this.#listensAround = true;
    this.#mount.ctx.on('tools/execute', (exec, next) => this.#around(exec, next), OUTERMOST);
  }

  /**
   * @param {Exec} exec
   * @param {ToolDecision} theirs
   * @returns {ToolDecision}
   */
  #before(exec, theirs) {
    if (theirs?.kind === 'deny' || theirs?.kind === 'cancel') return theirs;
    const reason = this.#mount.attempt('judging calls', () => this.#judge(exec));
    return reason === undefined ? theirs : { kind: 'deny', reason };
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

    const id = String(++callCount);
    const given = boundedArguments(exec.arguments, mount.setup.maxArgumentChars);
    if (mount.setup.shellTools.includes(tool)) mount.foreground.watchSpawns();
    mount.unseenJob = undefined;
    const hasSiblings = this.modelCalls.hasSiblings(agent);
    const made = { id, tool, arguments: given, program: program?.id, step, hasSiblings };
    const orders = mount.send(agent.id, { call: made });
    /** @type {Call} */
    const call = {
      id,
      agent,
      orders,
      isUnseen: mount.unseenJob !== undefined,
      admission: mount.waits.admit(agent, id, orders.hints),
      movable: orders.movable && { ...orders.movable, id, agent },
      cut: orders.watch?.isProgram ? new AbortController() : undefined,
    };
    this.#calls.set(exec, call);
    if (orders.cutProgram) program?.cut?.abort('stopped by wait-guard');
    if (call.cut) this.#programs.set(agent, (this.#programs.get(agent) ?? new Map()).set(exec.token, call));
    if (waitIn(orders) || orders.repeatable || call.movable || call.cut) this.#listenAround();
    return orders.refuse?.text;
  }

  /**
   * @param {Exec} exec
   * @param {() => Promise<ToolResult>} next
   * @returns {Promise<ToolResult>}
   */
  #around(exec, next) {
    const [mount, call] = [this.#mount, this.#calls.get(exec)];
    if (!call) return next();
    const { agent, orders, admission, movable, cut } = call;
    const wait = waitIn(orders);
    const body = wait ? () => mount.waits.run(exec, admission, wait, next) : next;
    if (cut) return withField(mount, exec, 'signal', AbortSignal.any([exec.signal, cut.signal]), body);
    const once = movable ? () => mount.foreground.run(exec, movable, body) : body;
    const ask = (/** @type {ToolResult} */ result) =>
      mount.send(agent.id, { looked: describeResult(call, result) }).repeat;
    return orders.repeatable ? mount.waits.repeat(exec, admission, ask, once) : once();
  }

  /**
   * @param {Exec} exec
   * @param {Call} call
   * @param {ToolResult} result
   */
  #report(exec, call, result) {
    const mount = this.#mount;
    if (!call.orders.watch) return undefined;
    if (call.isUnseen && !result.isError)
      mount.report('the wait budget', 'the job service hides jobs from this plugin');
    if (!exec.parent) mount.context.follow(call.agent, exec.callId, call.id);
    return mount.send(call.agent.id, { result: describeResult(call, result) });
  }

  /**
   * @param {Exec} exec
   * @param {ToolResult} result
   * @param {() => Promise<ToolDecision>} next
   */
  async #after(exec, result, next) {
    const [mount, call] = [this.#mount, this.#calls.get(exec)];
    if (!call) return next();
    this.#calls.delete(exec);
    this.#programs.get(call.agent)?.delete(exec.token);
    const late = mount.attempt('judging results', () => this.#report(exec, call, result));
    // A refusal that comes only now is about a program that has run, so it is added to the result.
    const hints = [...call.orders.hints, ...(late?.hints ?? []), ...(late?.refuse ? [late.refuse.text] : [])];
    const theirs = await next();
    if (call.orders.cancelTurn || late?.cancelTurn)
      mount.attempt('ending the turn', () => call.agent.cancel(CANCEL_CAUSE, { keepInbox: true }));
    const hinted = () => withHints(theirs, result, call.agent, hints, call.movable?.fallback);
    return mount.attempt('adding hints', hinted) ?? theirs;
  }
}
