// A host modelled on each generation, for the faults and event orders that a real one cannot be made to show.

import { apply } from '../../../host/index.js';
import { FakeAgent } from './fake-agent.js';
import { fakeJobs } from './fake-jobs.js';
import { blocks, fakeTools, textOf } from './fake-tools.js';

export const GENERATIONS = ['rc.8', 'early 0.2', 'late 0.2'];

export class FakeHost {
  listeners = new Map();
  agents = new Map();
  runtimes = [{ name: 'tool-jobs', fibers: [{ config: { completionDelivery: 'wakeup' } }] }];
  commands = new Map();
  sections = new Map();
  shown = [];
  listings = 0;
  /** What `listDescendants` gives. */
  catalog = [];
  /** Runs a call that a plugin makes. */
  runTool = () => '';
  #disposers = [];
  #ids = 0;

  constructor(generation) {
    this.isModern = generation !== 'rc.8';
    this.isLate = generation === 'late 0.2';
    this.capsWakes = !this.isModern;
    this.jobs = fakeJobs(this);
    this.tools = fakeTools(this);
    const named = (map) => (entry) => {
      if (map.has(entry.name)) throw new Error(`"${entry.name}" is already registered`);
      map.set(entry.name, entry);
      this.#disposers.push(() => map.delete(entry.name));
    };
    const list = async () => (this.listings++, this.catalog);
    const ptcRuntime = {
      timeout: { defaultMs: 120_000, maxMs: 600_000 },
      ...(this.isLate && { programFormat: 'scoped-repl' }),
    };
    this.services = {
      jobs: this.jobs.service,
      tools: this.tools.service,
      agents: { list: () => [...this.agents.values()], get: (id) => this.agents.get(id) },
      subagents: { listDescendants: list, listChildren: list, ...(this.isModern && { resolveMaxDepth: () => 1 }) },
      commands: {
        register: named(this.commands),
        execute: async (agent, _line, _attachments, signal) => this.shown.push(this.command(agent, '', signal).text),
      },
      systemPrompt: { section: named(this.sections), ...(this.isModern && { getSectionOrder: () => 2800 }) },
      ...(this.isModern ? { ptcRuntime } : { codeRuntime: { config: { maxWallMs: 600_000 } } }),
    };
    this.ctx = {
      on: (event, listener, options) => {
        const withdraw = this.plugIn(event, listener, options);
        this.#disposers.push(withdraw);
        return withdraw;
      },
      get: (name) => this.services[name],
      inject: ([name], callback) => this.services[name] && callback(this.services),
      effect: (setup) => this.#disposers.push(setup()),
      registry: { values: () => this.runtimes },
    };
  }

  /** Adds a listener that is not the guard's, and gives the function that withdraws it. */
  plugIn(event, listener, { prepend } = {}) {
    const others = this.listeners.get(event) ?? [];
    this.listeners.set(event, prepend ? [listener, ...others] : [...others, listener]);
    const isAnother = (one) => one !== listener;
    return () => this.listeners.set(event, this.listeners.get(event).filter(isAnother));
  }

  load(config) {
    apply(this.ctx, config);
    return this;
  }

  unload() {
    for (const dispose of this.#disposers.splice(0)) dispose();
  }

  /** As when the process ends. The guard keeps unread output across an unload, until its agent is disposed. */
  shutDown() {
    for (const agent of this.agents.values()) this.dispose(agent);
    this.unload();
  }

  id(prefix) {
    return `${prefix}-${++this.#ids}`;
  }

  emit(event, ...args) {
    for (const listener of this.listeners.get(event) ?? []) listener(...args);
  }

  /** The first listener that returns a value keeps the later ones from being called. */
  async serial(event, payload) {
    for (const listener of this.listeners.get(event) ?? []) {
      if (![undefined, null, false].includes(await listener(payload))) return;
    }
  }

  waterfall(event, args, last) {
    const rest = [...(this.listeners.get(event) ?? [])];
    const next = () => (rest.length > 0 ? rest.shift()(...args, next) : last());
    return next();
  }

  agent(header = {}) {
    const agent = new FakeAgent(this, header);
    this.agents.set(agent.id, agent);
    return agent;
  }

  dispose(agent) {
    this.agents.delete(agent.id);
    this.emit('agent/disposed', { agent });
  }

  startChild(parent) {
    const delegationDepth = (parent.session.header.delegationDepth ?? 0) + 1;
    const child = this.agent({ origin: 'subagent', parentSession: parent.id, delegationDepth });
    this.emit('subagent/start', { id: child.id, local: true });
    return child;
  }

  /** In the host's order: disposed, then the notice, then the end event. `pause` runs in between. */
  async settle(child, pause, words) {
    this.dispose(child);
    await pause?.();
    const parent = this.agents.get(child.session.header.parentSession);
    const notice = this.message({ kind: 'subagent-settled', senderSessionId: child.id }, words);
    parent?.[parent.status === 'idle' ? 'followup' : 'steer'](notice);
    this.emit('subagent/end', { id: child.id, local: true });
  }

  message(source = { kind: 'user' }, words = 'words') {
    return { id: this.id('message'), role: 'user', content: blocks(words), source };
  }

  command(agent, rawInput, signal = new AbortController().signal) {
    return this.commands.get('wait-guard').handler({ agent, rawInput, signal });
  }

  /** The start of a model request. Gives the text with which a plugin answered it, if one did. */
  async request(agent) {
    const reply = this.waterfall('llm/stream', [{ sessionId: agent.id, signal: agent.signal }], () => undefined);
    return reply && (await Array.fromAsync(reply)).map((chunk) => chunk.text ?? '').join('');
  }

  /** One call of the model's. `body` gives the tool's value, or throws its error. */
  async call(agent, name, args, { body = () => '', parent, byPlugin, step } = {}) {
    const callId = this.id('call');
    const call = {
      name,
      arguments: args,
      callId,
      agent,
      parent: parent?.token,
      signal: parent?.signal ?? agent.signal,
    };
    if (!parent && !byPlugin) {
      if (this.isLate) call.toolStep = {};
      agent.log('tool/call', { turn: agent.turns || 1, step: step ?? this.#ids, callId });
    }
    const result = await this.tools.execute(call, body);
    return { ...result, text: textOf(result.content), callId };
  }
}

/** Lets every pending promise run. */
export const tick = () => new Promise((resolve) => setImmediate(resolve));

/** A loaded host whose stderr is kept, and which unloads with the test. */
export function hostFor(test, generation, config, prepare) {
  const host = new FakeHost(generation);
  host.stderr = [];
  test.mock.method(console, 'error', (line) => host.stderr.push(line));
  test.after(() => host.shutDown());
  prepare?.(host);
  return host.load(config);
}
