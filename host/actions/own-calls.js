// Makes a call on the model's behalf. It passes every hook, so other plugins can deny it or redact its result.

/** @import { Agent, Exec, ToolDecision, ToolResult } from '../types.js' */
/** @import { Mount } from '../mount.js' */

export const OUTERMOST = { prepend: true, global: true };

/**
 * A call that would need the person's approval is denied instead, since they did not ask for it.
 * @param {Mount} mount
 * @param {{agent: Agent, name: string, arguments: unknown, signal: AbortSignal, parent?: symbol}} call
 * @returns {Promise<{shown: ToolResult, raw?: ToolResult}>} `raw` is the tool's own result, if the tool ran
 */
export async function ownCall({ ctx }, call) {
  const callId = `wait-guard-${crypto.randomUUID()}`;
  /** @type {ToolResult | undefined} */
  let raw;
  /** @type {(exec: Exec, next: () => Promise<ToolDecision>) => Promise<ToolDecision>} */
  const withoutAsking = async (exec, next) => {
    const theirs = await next();
    return exec.callId === callId && theirs?.kind === 'ask' ? { kind: 'deny', reason: 'It needs approval.' } : theirs;
  };
  /** @type {(exec: Exec, next: () => Promise<ToolResult>) => Promise<ToolResult>} */
  const keepingResult = async (exec, next) => (exec.callId === callId ? (raw = await next()) : next());
  const withdrawals = [
    ctx.on('tools/pre-execute', withoutAsking, OUTERMOST),
    ctx.on('tools/execute', keepingResult, OUTERMOST),
  ];
  try {
    return { shown: await ctx.get('tools').execute({ ...call, callId }), raw };
  } finally {
    for (const withdraw of withdrawals) withdraw();
  }
}

/**
 * Consumes a job's new output, and gives it as the model would have been shown it. The call is never aborted,
 * because the host would consume the output and then discard it.
 * @param {Mount} mount
 * @param {Agent} agent
 * @param {string} job
 * @returns {Promise<ToolResult | undefined>} undefined if the call was denied or failed
 */
export async function readJob(mount, agent, job) {
  const { jobTool, jobArgument } = mount.setup;
  const call = { agent, name: jobTool, arguments: { [jobArgument]: job }, signal: new AbortController().signal };
  try {
    let { shown } = await ownCall(mount, call);
    // An agent that has only programs may call the tool only as if from one.
    if (shown.error?.info?.code === 'UNKNOWN_TOOL') ({ shown } = await ownCall(mount, { ...call, parent: Symbol() }));
    return shown.isError ? undefined : shown;
  } catch (error) {
    return mount.report('reading jobs', error);
  }
}
