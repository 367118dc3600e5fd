// Gives one agent tools that run nothing, and answer each call with its case's canned result.

import assert from 'node:assert/strict';

const CANNED = 'Gives a canned result.';
const TOOLS = 'bash pwsh job_output job_list list_agents read grep glob edit write web_fetch terminal_read'.split(' ');

export function cannedTools(ctx) {
  const cases = new Map();
  /** The scripted model numbers its calls from 1. */
  const cannedCall = (exec) => cases.get(exec.agent?.id)?.[/\d+/.exec(exec.rootCallId)[0] - 1];

  // A program is not run either: its nested calls are made for it, through every hook.
  ctx.on('tools/execute', async (exec, next) => {
    if (!cases.has(exec.agent?.id)) return next();
    if (exec.name !== 'run_code') {
      assert.equal(ctx.tools.get(exec.name, exec.agent).description, CANNED, "a case's command must never run");
      return next();
    }
    const canned = cannedCall(exec);
    for (const [index, { tool, args }] of (canned.nested ?? []).entries()) {
      const { agent, rootCallId, signal, token } = exec;
      const callId = `${rootCallId}:code:${index}`;
      const result = await ctx.tools.execute({
        callId,
        rootCallId,
        name: tool,
        arguments: args,
        agent,
        signal,
        parent: token,
      });
      if (result.isError) return result;
    }
    return { isError: false, value: { logs: [canned.result] } };
  });

  return (id, agentCtx, calls) => {
    cases.set(id, calls);
    for (const name of new Set([
      ...TOOLS,
      ...calls.flatMap((call) => [call, ...(call.nested ?? [])]).map((call) => call.tool),
    ])) {
      if (name === 'run_code') continue;
      agentCtx.tools.register({
        name,
        description: CANNED,
        parameters: { type: 'object', properties: {} },
        output: { schema: { type: 'string' }, render: (_args, text) => [{ type: 'text', text }] },
        async execute(_args, exec) {
          const canned = cannedCall(exec);
          return exec.parent ? canned.nested[exec.callId.split(':').at(-1)].result : canned.result;
        },
      });
    }
  };
}
