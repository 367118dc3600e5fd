// A plugin that lets a test drive the real host from outside, over Node's IPC channel.

import { runInThisContext } from 'node:vm';

import { cannedTools } from './canned.js';

export const name = 'test-driver';
export const inject = ['agents', 'agentDefaultModel', 'commands', 'jobs', 'sessions', 'tools'];

const message = (text, source = { kind: 'user' }) => ({
  id: crypto.randomUUID(),
  role: 'user',
  content: [{ type: 'text', text }],
  source,
});

export function apply(ctx) {
  const tell = (payload) => process.connected && process.send(payload);
  const agent = (id) => ctx.agents.get(id);
  const handles = new Map();
  let unreported = /chunk|^request\//;
  const canned = cannedTools(ctx);
  const agentOptions = () => {
    const { provider, model } = ctx.agentDefaultModel.currentSelection();
    return { provider, model };
  };

  const methods = {
    async create(id, cwd, cannedCalls, preset) {
      const setup = async (agentCtx) => {
        // The web profile keeps an agent's tools in a preset.
        await ctx.get('agentPresets')?.mount(agentCtx, preset);
        if (cannedCalls) canned(agentCtx, cannedCalls);
      };
      handles.set(id, await ctx.agents.create({ sessionId: id, meta: { cwd }, agentOptions: agentOptions(), setup }));
    },
    async resume(id) {
      handles.set(id, await ctx.agents.resume({ resumeSessionId: id, agentOptions: agentOptions() }));
    },
    async dispose(id) {
      await ctx.sessions.flush(agent(id).session);
      await handles.get(id).dispose();
    },
    send: (id, how, text, source) => agent(id)[how](message(text, source)),
    stop: (id) => agent(id).cancel({ kind: 'user' }, { keepInbox: true }),
    command: async (id, line) =>
      (await ctx.commands.execute(agent(id), line, [], new AbortController().signal))?.result,
    state(id) {
      const { status, inbox } = agent(id);
      return { status, inbox: [...inbox.nextStep, ...inbox.nextTurn], jobs: ctx.jobs.list(agent(id)) };
    },
    /** For benchmarks, where reporting every event would hide the plugin's share of the time. */
    reportTurnsOnly: () => void (unreported = /^(?!turn\/end)/),
    liveAgents: () => ctx.agents.list().map(({ id, status }) => ({ id, status })),
    async callAsPlugin(id, tool, args) {
      const call = { callId: crypto.randomUUID(), name: tool, arguments: args, agent: agent(id) };
      return ctx.tools.execute({ ...call, signal: new AbortController().signal });
    },
    /** Runs a test's own function here, where the host's objects are. */
    evaluate: (source, ...args) => runInThisContext(`(${source})`)(ctx, ...args),
    async exit() {
      await Promise.all(ctx.agents.list().map(({ session }) => ctx.sessions.flush(session)));
      setImmediate(() => {
        process.disconnect();
        ctx.get('appExit')(0);
      });
    },
  };

  process.on('message', async ({ request, method, args }) => {
    try {
      tell({ request, value: await methods[method](...args) });
    } catch (error) {
      tell({ request, error: error.stack });
    }
  });
  ctx.on('session/event', (session, event) => {
    if (!unreported.test(event.type)) tell({ session: session.id, event });
  });
  ctx.on('agent/status', ({ agent: { id }, status }) => tell({ session: id, status }));
  void ctx
    .get('loader')
    .await()
    .then(() => tell({ ready: true }));
}
