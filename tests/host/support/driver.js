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

/** Host 0.2 offers an agent either `run_code` or the other tools, and scripts mix the two. */
function offerWhatIsCalled(ctx) {
  const withdrawals = new WeakMap();
  ctx.on('session/event', (session, { type, data }) => {
    if (type !== 'assistant/message' || !ctx.get('ptcRuntime')) return;
    withdrawals.get(session)?.();
    const callsProgram = data.message.content.some(({ name }) => name === 'run_code');
    withdrawals.set(session, callsProgram ? ctx.agents.get(session.id).ctx.tools.presentAs('ptc') : undefined);
  });
}

export function apply(ctx) {
  offerWhatIsCalled(ctx);
  const tell = (payload) => process.connected && process.send(payload);
  const agent = (id) => ctx.agents.get(id);
  const jobsOf = (id) => ctx.jobs.list(ctx.jobs.events ? id : agent(id));
  const handles = new Map();
  let unreported = /chunk|^request\//;
  const canned = cannedTools(ctx);
  const agentOptions = () => {
    const { provider, model } = ctx.agentDefaultModel.currentSelection();
    return { provider, model };
  };

  const entryOf = (id) => [...ctx.get('loader').entries()].find(({ options }) => options.id === id);
  /** The context of a plugin that owns what a test adds to the host, so that all of it can be taken away again. */
  let testContext;

  const methods = {
    async create(id, cwd, cannedCalls, preset) {
      const setup = async (agentCtx) => {
        // The web profile keeps an agent's tools in a preset.
        await ctx.get('agentPresets')?.mount(agentCtx, preset);
        if (cannedCalls) canned(id, agentCtx, cannedCalls);
      };
      handles.set(id, await ctx.agents.create({ sessionId: id, meta: { cwd }, agentOptions: agentOptions(), setup }));
    },
    /** As the web client's "Branch" does, from the last event of this type. */
    async branch(id, sessionId, type) {
      const { session } = agent(id);
      const events = session.snapshotEvents?.() ?? session.events;
      const seed = events.slice(0, events.findLastIndex((event) => event.type === type) + 1);
      const inherits = session.snapshotEvents ? { isSeeded: true } : { seedLength: seed.length };
      const meta = { cwd: session.header.cwd, parentSession: id, ...inherits };
      const options = { sessionId, seed, inheritedEventCount: seed.length, meta, agentOptions: agentOptions() };
      handles.set(sessionId, await ctx.agents.create(options));
    },
    async resume(id) {
      handles.set(id, await ctx.agents.resume({ resumeSessionId: id, agentOptions: agentOptions() }));
    },
    async dispose(id) {
      await ctx.sessions.flush(agent(id).session);
      await handles.get(id).dispose();
    },
    async disposeAll() {
      await Promise.all([...handles.values()].map((handle) => handle.dispose()));
      handles.clear();
      await (await testContext)?.fiber.dispose();
      testContext = undefined;
    },
    /** Changes a row as the host's file watcher does, without the wait for it. */
    async update(id, changes) {
      await entryOf(id).update(changes);
      await ctx.get('loader').await();
    },
    async remount(id, config) {
      await methods.update(id, { disabled: true });
      await methods.update(id, { disabled: null, config });
    },
    send: (id, how, text, source) => agent(id)[how](message(text, source)),
    stop: (id) => agent(id).cancel({ kind: 'user' }, { keepInbox: true }),
    command: async (id, line) =>
      (await ctx.commands.execute(agent(id), line, [], new AbortController().signal))?.result,
    state(id) {
      const { status, inbox } = agent(id);
      return { status, inbox: [...inbox.nextStep, ...inbox.nextTurn], jobs: jobsOf(id) };
    },
    /** For benchmarks, where reporting every event would hide the plugin's share of the time. */
    reportTurnsOnly: () => void (unreported = /^(?!turn\/end)/),
    liveAgents: () => ctx.agents.list().map(({ id, status }) => ({ id, status, jobs: jobsOf(id) })),
    async callAsPlugin(id, tool, args) {
      const call = { callId: crypto.randomUUID(), name: tool, arguments: args, agent: agent(id) };
      return ctx.tools.execute({ ...call, signal: new AbortController().signal });
    },
    /** Runs a test's own function here, where the host's objects are. */
    async evaluate(source, ...args) {
      testContext ??= new Promise((resolve) => ctx.plugin({ inject, apply: (own) => void resolve(own) }));
      return runInThisContext(`(${source})`)(await testContext, ...args);
    },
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
