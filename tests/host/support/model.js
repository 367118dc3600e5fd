// A scripted model on loopback. A conversation follows the script that its latest prompt names, or the first.

import { createServer } from 'node:http';

import { protocolAt } from './protocols.js';

/** A step that calls one tool. */
export const call = (name, args = {}) => ({ calls: [{ name, args }] });
/** A step that makes the calls of several steps at once. */
export const together = (...steps) => ({ calls: steps.flatMap((step) => step.calls) });
/** A step that answers in text, which ends the turn. */
export const say = (text) => ({ text });
/** A step whose text meets the limit on tokens. */
export const cutOff = (text) => ({ text, isCutOff: true });
/** A step that the provider answers with an HTTP error. */
export const rejection = (status) => ({ status });

export const bash = (command, more) => call('bash', { command, description: 'run', ...more });
export const background = (command) => bash(command, { run_in_background: true });
export const program = (code) => call('run_code', { code, description: 'run' });
export const times = (count, step) => Array.from({ length: count }, () => step);

/** A step that calls `job_output` on the job that was started last. */
export const readJob = (args) => (script) => call('job_output', { job_id: script.lastJob, ...args });
export const waitOnJob = (timeout_ms) => readJob({ wait: true, timeout_ms });

/** A step that starts a subagent which follows `child`. */
export const delegate = (child, { tool = 'subagent', label = 'helper' } = {}) =>
  call(tool, { description: label, prompt: child.prompt, run_in_background: true });

class Script {
  /** What the model was sent, one entry for each request. */
  requests = [];

  /** `steps` is a list of steps or of functions that give one, or one function for every step. */
  constructor(id, steps) {
    this.id = id;
    this.prompt = `[script ${id}] Go.`;
    this.steps = steps;
  }

  /** The conversation as the model last saw it. */
  get texts() {
    return this.requests.at(-1)?.texts ?? [];
  }

  get lastJob() {
    return [...this.texts.join('\n').matchAll(/started background (?:subagent )?job (\S+)/g)].at(-1)?.[1];
  }

  async next(texts, hasTools, bytes) {
    const index = this.requests.length;
    this.requests.push({ texts, hasTools, bytes, at: performance.now() });
    const step = typeof this.steps === 'function' ? this.steps : this.steps[index];
    const { calls, ...rest } = (typeof step === 'function' ? await step(this, index) : step) ?? say('done');
    const numbered = ({ name, args }, position) => ({
      id: `call-${index + 1}${position > 0 ? `-${position}` : ''}`,
      name,
      json: typeof args === 'string' ? args : JSON.stringify(args),
    });
    return { calls: calls?.map(numbered), ...rest };
  }
}

export async function startModel() {
  const scripts = [];
  const calledTools = new Set();
  const server = createServer(async (request, response) => {
    const chunks = [];
    try {
      for await (const chunk of request) chunks.push(chunk);
    } catch {
      return; // The turn was stopped.
    }
    const protocol = protocolAt(request.url);
    const sent = Buffer.concat(chunks);
    const body = JSON.parse(sent);
    const messages = protocol.read(body);
    const named = messages.map(({ role, text }) => role === 'user' && /^\[script (\d+)\]/.exec(text));
    const script = scripts[named.findLast(Boolean)?.[1] ?? 0];
    const reply =
      (await script?.next(
        messages.map(({ text }) => text),
        body.tools?.length > 0,
        sent.length,
      )) ?? say('no script');
    if (reply.status) return void response.writeHead(reply.status).end('{"error":{"message":"rejected"}}');
    for (const { name } of reply.calls ?? []) calledTools.add(name);
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.end(protocol.write(reply));
  });
  server.keepAliveTimeout = 600_000;
  await new Promise((resolve) => server.listen({ port: 0, host: '127.0.0.1', backlog: 2048 }, resolve));
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    script(steps) {
      scripts.push(new Script(scripts.length, steps));
      return scripts.at(-1);
    },
    hasCalled: (tool) => calledTools.has(tool),
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
