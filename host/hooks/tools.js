// The three tool hooks. Each passes control on, and keeps what other plugins decide.

import { withHints } from '../actions/hints.js';
import { CANCEL_CAUSE } from '../actions/index.js';
import { OUTERMOST } from '../actions/own-calls.js';
import { countInterruptions, repeatCall, waitFor } from '../actions/waits.js';
import { withField } from '../compat/exec.js';
import { textOf } from '../messages.js';
import { boundedArguments } from './arguments.js';

/** @import { Orders } from '../actions/index.js' */
/** @import { Mount } from '../mount.js' */
/** @import { Agent, Exec, ToolDecision, ToolResult } from '../types.js' */

/**
 * A call that the core has been told of.
 * @typedef {object} Call
 * @property {string} id the core's id for it
 * @property {Agent} agent
 * @property {Exec} exec the host's record of it
 * @property {Orders} orders what the core answered
 * @property {boolean} isJobHidden the host would not show this plugin the job that the call names
 * @property {number} interruptionsBefore how often the agent's waits had been ended when the core let it through
 * @property {number} [waitedMs] how long the guard waited on its behalf
 * @property {string} [movedText] what to tell the model if it was moved, and another plugin has its result
 *   rendered anew
 * @property {AbortController} [cut] stops it, if it is a program
 */

/**
 * @param {Call} call
 * @param {ToolResult} result
 * @returns {import('../protocol.js').CallResult}
 */
function describeResult({ id, orders, waitedMs }, { content, isError }) {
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
  #mount;

  /** @param {Mount} mount */
  constructor(mount) {
    this.#mount = mount;
    this.#programs = mount.agents.table();
  }

  listen() {
    const { ctx } = this.#mount;
    ctx.on('tools/pre-execute', async (exec, next) => this.#before(exec, await next()), { prepend: true });
    ctx.on('tools/post-execute', (exec, result, next) => this.#after(exec, result, next), OUTERMOST);
  }

  /**
   * @param {Exec} exec
   * @param {ToolDecision} theirs what other plugins have decided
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
    // A program's calls have no step of their own, which is null. Undefined marks another plugin's call.
    const step = exec.parent ? program && null : mount.modelCalls.step(exec, agent);
    if (step === undefined) return undefined;

    const id = String(++callCount);
    const given = boundedArguments(exec.arguments, mount.setup.maxArgumentChars);
    if (mount.setup.shellTools.includes(tool)) mount.foreground.watchSpawns();
    mount.metHiddenJob = false;
    const hasSiblings = mount.modelCalls.hasSiblings(agent);
    const made = { id, tool, arguments: given, program: program?.id, step, hasSiblings };
    const orders = mount.send(agent.id, { call: made });
    /** @type {Call} */
    const call = {
      id,
      agent,
      exec,
      orders,
      isJobHidden: mount.metHiddenJob,
      interruptionsBefore: countInterruptions(agent),
    };
    if (orders.watch?.isProgram) call.cut = new AbortController();
    this.#calls.set(exec, call);
    if (orders.cutProgram) program?.cut?.abort('stopped by wait-guard');
    if (call.cut) this.#programs.set(agent, (this.#programs.get(agent) ?? new Map()).set(exec.token, call));
    // The execute hook is registered when it is first needed, which puts it outside the host's tool timeout.
    const needsExecuteHook = waitIn(orders) || orders.repeatable || orders.movable || call.cut;
    if (needsExecuteHook)
      mount.listenLazily('tools/execute', (running, next) => this.#around(running, next), OUTERMOST);
    return orders.refuse?.text;
  }

  /**
   * Runs the tool inside whatever the core has asked for: a wait, a way to move or stop it, and repeats.
   * @param {Exec} exec
   * @param {() => Promise<ToolResult>} next
   * @returns {Promise<ToolResult>}
   */
  #around(exec, next) {
    const [mount, call] = [this.#mount, this.#calls.get(exec)];
    if (!call) return next();
    const { agent, orders, cut } = call;
    const wait = waitIn(orders);
    const body = wait ? () => waitFor(mount, call, wait, next) : next;
    if (cut) return withField(mount, exec, 'signal', AbortSignal.any([exec.signal, cut.signal]), body);
    const once = orders.movable ? () => mount.foreground.run(call, body) : body;
    const ask = (/** @type {ToolResult} */ result) =>
      mount.send(agent.id, { looked: describeResult(call, result) }).repeat;
    return orders.repeatable ? repeatCall(mount, call, ask, once) : once();
  }

  /**
   * @param {Call} call
   * @param {ToolResult} result
   */
  #sendResult(call, result) {
    const [mount, { exec }] = [this.#mount, call];
    if (!call.orders.watch) return undefined;
    if (call.isJobHidden && !result.isError)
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
    const late = mount.attempt('judging results', () => this.#sendResult(call, result));
    // A refusal that comes only now is about a program that has run, so it is added to the result.
    const hints = [...call.orders.hints, ...(late?.hints ?? []), ...(late?.refuse ? [late.refuse.text] : [])];
    const theirs = await next();
    if (call.orders.cancelTurn || late?.cancelTurn)
      mount.attempt('ending the turn', () => call.agent.cancel(CANCEL_CAUSE, { keepInbox: true }));
    const hinted = () => withHints(theirs, result, call.agent, hints, call.movedText);
    return mount.attempt('adding hints', hinted) ?? theirs;
  }
}
