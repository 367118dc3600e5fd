// Makes a call on the model's behalf. It passes every hook, so other plugins can deny it or redact its result.

import { followReads } from '../compat/unread-output.js';

/** @import { Agent, Exec, ToolDecision, ToolResult } from '../types.js' */
/** @import { Mount } from '../mount.js' */

/** @typedef {{agent: Agent, name: string, arguments: unknown, signal: AbortSignal, parent?: symbol}} OwnCall */

/** The options for a listener that runs around those of all other plugins, for every agent. */
export const OUTERMOST = { prepend: true, global: true };

/** What a trial call gives. It is an error, because a success would need a value in the tool's own form. */
const TRIAL_RESULT = { isError: true, content: [], error: { message: 'wait-guard only tried whether it may read' } };

/** @type {WeakSet<Agent>} The agents for which the host has let the guard read a job. */
const readable = new WeakSet();

/**
 * Hosts after 0.2.1 take a list of calls, and reject the earlier form before they run anything.
 * @param {any} tools
 * @param {OwnCall} call
 * @param {string} callId
 * @returns {Promise<ToolResult>}
 */
async function execute(tools, call, callId) {
  try {
    const result = await tools.execute({ ...call, callId });
    // An agent that has only programs may call a tool only as if from one.
    const needsProgram = result.error?.info?.code === 'UNKNOWN_TOOL';
    return needsProgram ? await tools.execute({ ...call, callId, parent: Symbol() }) : result;
  } catch {
    const calls = [{ id: callId, name: call.name, arguments: JSON.stringify(call.arguments) }];
    return (await tools.execute({ calls, agent: call.agent, signal: call.signal })).results[0].result;
  }
}

/**
 * A call that would need the person's approval is denied instead, since they did not ask for it.
 * @param {Mount} mount
 * @param {OwnCall} call
 * @param {boolean} [isTrial] then the call only finds out whether it is allowed: no tool runs, and no plugin gets a result
 * @returns {Promise<{shown: ToolResult, raw: ToolResult} | undefined>} the result as other plugins have left it
 *   (`shown`) and as the tool gave it (`raw`), or nothing if the tool did not run
 */
export async function ownCall(mount, call, isTrial) {
  const { ctx } = mount;
  const callId = `wait-guard-${crypto.randomUUID()}`;
  /** @type {ToolResult | undefined} */
  let raw;
  /** @type {(exec: Exec, next: () => Promise<ToolDecision>) => Promise<ToolDecision>} */
  const withoutAsking = async (exec, next) => {
    const theirs = await next();
    return exec.callId === callId && theirs?.kind === 'ask' ? { kind: 'deny', reason: 'It needs approval.' } : theirs;
  };
  /** @type {(exec: Exec, next: () => Promise<ToolResult>) => Promise<ToolResult>} */
  const keepingResult = async (exec, next) =>
    exec.callId === callId ? (raw = isTrial ? TRIAL_RESULT : await next()) : next();
  /** @type {(exec: Exec, result: ToolResult, next: () => Promise<ToolDecision>) => Promise<ToolDecision>} */
  const endingTrial = async (exec, _result, next) => (isTrial && exec.callId === callId ? { kind: 'accept' } : next());
  const withdrawals = [
    ctx.on('tools/pre-execute', withoutAsking, OUTERMOST),
    ctx.on('tools/execute', keepingResult, OUTERMOST),
    ctx.on('tools/post-execute', endingTrial, OUTERMOST),
  ];
  const shown = await execute(ctx.get('tools'), call, callId).catch((error) => mount.report('its own calls', error));
  for (const withdraw of withdrawals) withdraw();
  if (shown && raw && raw.error?.info?.code !== 'UNKNOWN_TOOL') return { shown, raw };
  if (!call.signal.aborted) mount.send(call.agent.id, { ownCallFailed: {} });
  return undefined;
}

/** @type {(mount: Mount, agent: Agent, job: string) => OwnCall} */
function readCall({ setup }, agent, job) {
  return { agent, name: setup.jobTool, arguments: { [setup.jobArgument]: job }, signal: new AbortController().signal };
}

/**
 * Reads a job's new output as the model would have been shown it. If another plugin blocks the result, that is its
 * feedback. The call is never aborted, because the host would consume the output and then discard it.
 * @param {Mount} mount
 * @param {Agent} agent
 * @param {string} job
 * @param {(result: ToolResult) => boolean} deliver says whether the model gets all of it; if not, it stays readable
 * @returns {Promise<ToolResult | undefined>} nothing if the call was denied or failed
 */
export async function readJob(mount, agent, job, deliver) {
  const reads = followReads(mount, agent, job);
  let isDelivered = false;
  try {
    const result = await ownCall(mount, readCall(mount, agent, job));
    if (!result || result.raw.isError) return undefined;
    isDelivered = deliver(result.shown);
    return result.shown;
  } finally {
    reads.end(!isDelivered);
  }
}

/**
 * Whether the guard will be able to give this agent a job's output. A permission preset or another plugin may deny
 * that, and the only way to find out is to try once.
 * @param {Mount} mount
 * @param {Agent} agent
 * @param {string} job
 */
export async function canReadJobs(mount, agent, job) {
  if (!readable.has(agent) && (await ownCall(mount, readCall(mount, agent, job), true))) readable.add(agent);
  return readable.has(agent);
}
