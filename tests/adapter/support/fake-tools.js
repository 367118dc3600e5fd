// The host's tool registry: takes a call through every hook, and renders what the model sees from the call's value.

import { statusLine } from './fake-jobs.js';

export const blocks = (text) => [{ type: 'text', text }];
export const textOf = (content) => content.map((block) => block.text ?? '').join('');
const failure = (message) => ({ isError: true, content: blocks(`Error: ${message}`), error: { message } });
const asLines = (...parts) =>
  parts.filter(Boolean).reduce((text, part) => `${text}${text && !text.endsWith('\n') ? '\n' : ''}${part}`, '');

function renderCommand({ kind, jobId, output, timeoutMs, stdout, timedOut, exitCode }) {
  if (kind === 'background') return `started background job ${jobId}`;
  if (kind === 'promoted')
    return asLines(output, `[still running after ${timeoutMs}ms; moved to background job ${jobId}]`);
  const ending = timedOut ? `[timed out after ${timeoutMs}ms]` : exitCode !== 0 && `[exit code: ${exitCode}]`;
  return asLines(stdout.text || '(no output)', ending);
}

/** A test may give any tool a text for its value. */
function render(tool, value) {
  if (typeof value === 'string') return value;
  if (tool === 'job_output') return asLines(value.text || '(no new output)', statusLine(value.job));
  return value.kind ? renderCommand(value) : JSON.stringify(value);
}

export function fakeTools(host) {
  /** The host renders any other result anew from its value. */
  const canonical = new WeakSet();
  const concluding = new WeakSet();
  const markCanonical = (_exec, result) => (canonical.add(result), result);

  function success(exec, value) {
    const content = blocks(render(exec.name, value));
    return markCanonical(exec, {
      isError: false,
      value,
      content,
      ...(concluding.has(exec) && { concludesTurn: true }),
    });
  }

  async function dispatch(exec, body) {
    const run = async () => {
      if (exec.signal.aborted) return failure('tool call aborted before dispatch');
      try {
        return success(exec, await (exec.name === 'job_output' ? host.jobs.output(exec) : body(exec)));
      } catch (error) {
        return failure(error.message);
      }
    };
    const result = await host.waterfall('tools/execute', [exec], run);
    if (result.isError || canonical.has(result)) return result;
    return { ...success(exec, result.value), additionalContexts: result.additionalContexts };
  }

  async function review(exec, result) {
    const decision = await host.waterfall('tools/post-execute', [exec, result], async () => ({ kind: 'accept' }));
    const { kind, feedback, content = result.content, additionalContexts: added = [] } = decision;
    if (kind === 'block')
      return { isError: true, content: feedback, error: { message: textOf(feedback) }, additionalContexts: added };
    const additionalContexts = [...(result.additionalContexts ?? []), ...added];
    if (!('value' in decision)) return { ...result, content, additionalContexts };
    if ('content' in decision || result.isError) return failure('this decision cannot replace the value');
    return { ...success(exec, decision.value), additionalContexts };
  }

  /** `body` gives the tool's value, or throws its error. No one is there to approve a call that needs it. */
  async function execute(call, body = host.runTool) {
    const exec = {
      ...call,
      arguments: Object.freeze(call.arguments),
      token: Symbol(call.callId),
      concludeTurn: () => void concluding.add(exec),
    };
    const gate = await host.waterfall('tools/pre-execute', [exec], async () => ({ kind: 'allow' }));
    const result = await review(exec, gate.kind === 'allow' ? await dispatch(exec, body) : failure(gate.reason));
    host.emit('tools/result', Object.freeze(exec), result);
    return result;
  }

  /** Hosts after 0.2.1 take a list of calls, whose arguments are JSON. A single call makes them throw. */
  async function executeBatch({ calls, agent, signal }) {
    const results = [];
    for (const { id: callId, name, arguments: json } of calls)
      results.push({ callId, result: await execute({ callId, name, arguments: JSON.parse(json), agent, signal }) });
    return { results };
  }

  const service = {
    get: () => ({ output: { schema: { type: 'string' } } }),
    execute: (input) => (host.isLate ? executeBatch(input) : execute(input)),
    markCanonical,
  };
  return { service, execute };
}
