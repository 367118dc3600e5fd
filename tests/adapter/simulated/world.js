// A fake host that plays whole sessions: its tools take time, and it has goals, subagents and compaction.

import { FakeHost } from '../support/fake-host.js';
import { sleep } from './time.js';

const THINKING_MS = 2000;
const MAX_ROUNDS = 256;
const blocks = (text) => [{ type: 'text', text }];
const textOf = (content) => content.map((block) => block.text).join('');

export class World {
  requests = 0;
  /** The jobs and subagents that ran to their end. */
  finished = 0;
  /** What the person or the script is left with. */
  answers = [];
  /** A headless run has exited. */
  hasExited = false;
  #jobs = [];
  #goals = new Map();

  /** `commands` gives how long each takes: Infinity for one that hangs or serves. */
  constructor({ generation, kind, commands, compactsEvery }) {
    this.host = Object.assign(new FakeHost(generation), { keepsLogs: true });
    Object.assign(this, { kind, commands, compactsEvery });
    if (kind === 'headless') this.host.services.headlessStartup = {};
    this.host.services.goals = {
      get: (agent) => this.#goals.get(agent),
      pause: (agent) => (this.#goals.get(agent).phase = 'paused'),
    };
  }

  start(model, { hasGoal }) {
    this.root = this.#enliven(this.host.agent(), model);
    if (hasGoal)
      this.#goals.set(this.root, { id: 'goal', revision: 1, phase: 'active', activation: 'armed', rounds: 0 });
    this.host.ctx.on(
      'agent/status',
      ({ agent, status }) => status === 'idle' && queueMicrotask(() => this.#rested(agent)),
    );
    this.root.followup(this.host.message());
  }

  get isAtRest() {
    return this.hasExited || [...this.host.agents.values()].every(({ status }) => status === 'idle');
  }

  #enliven(agent, model) {
    /** What the model has yet to read, and the sequence numbers of the results that are in its context. */
    Object.assign(agent, { news: [], results: [] });
    agent.think = async (messages) => {
      if (this.hasExited) return false;
      agent.news.push(...messages.map(({ content }) => textOf(content)));
      const { tools } = await this.host.waterfall('system-prompt/assemble', [{}, { agent }], async () => ({
        tools: ['all'],
      }));
      const { text, tool, args } = await this.#request(agent, () =>
        model.next(agent.news.splice(0).join('\n'), tools.length > 0),
      );
      agent.log('assistant/message', { message: { content: text ? blocks(text) : [] } });
      if (text) agent.lastText = text;
      if (text && agent === this.root && this.kind !== 'headless') this.answers.push(text);
      if (tool) await this.#call(agent, tool, args);
      return tool !== undefined;
    };
    return agent;
  }

  /** A plugin may answer in the model's place. */
  async #request(agent, ask) {
    let reply;
    const provider = async function* (world) {
      world.requests++;
      await sleep(THINKING_MS);
      reply = ask();
      yield { type: 'block-end', block: reply.tool ? { type: 'tool-call' } : { type: 'text', text: reply.text } };
    };
    const stream = this.host.waterfall('llm/stream', [{ sessionId: agent.id, signal: agent.signal }], () =>
      provider(this),
    );
    const chunks = await Array.fromAsync(stream);
    return reply ?? { text: chunks.map(({ block }) => block?.text ?? '').join('') };
  }

  async #call(agent, tool, args) {
    const body = (exec) => this.tools[tool].call(this, exec.arguments, agent, exec);
    const { text } = await this.host.call(agent, tool, args, { body });
    const { callId } = agent.events.findLast(({ type }) => type === 'tool/call').data;
    agent.news.push(text);
    agent.results.push(agent.events.length);
    agent.log('tool/result', { message: { toolCallId: callId, content: blocks(text) } });
    if (agent.results.length < this.compactsEvery) return;
    const [start, end] = [agent.results[0], agent.results.splice(0).at(-1)];
    agent.log('user/message', { source: { kind: 'compact' } }, { surfaceOp: { op: 'replace', start, end } });
  }

  tools = {
    async bash({ command, run_in_background }, agent) {
      if (run_in_background) return `started background job ${this.#startJob(agent, command).id}`;
      const [, seconds = 0, log] = /^(?:sleep (\d+);)?.*tail (\S+)/.exec(command) ?? [];
      await sleep(log ? seconds * 1000 : 100);
      return this.#jobs.find(({ label }) => label.endsWith(`> ${log}`))?.log ?? 'ok';
    },
    job_kill({ job_id }) {
      Object.assign(
        this.#jobs.find(({ id }) => id === job_id),
        { status: 'killed' },
      );
      return `requested cancellation of job ${job_id}`;
    },
    read: ({ file_path }) => `contents of ${file_path}`,
    subagent({ model }, parent) {
      const child = this.#enliven(this.host.startChild(parent), this.models[model]);
      child.followup(this.host.message());
      return `started subagent ${child.id}`;
    },
    list_agents: () => 'running',
    update_goal(_args, agent) {
      this.#goals.get(agent).phase = 'complete';
      return 'goal complete';
    },
  };

  #startJob(agent, label) {
    const job = this.host.jobs.start(agent, { label, log: 'working' });
    this.#jobs.push(job);
    const finish = () => {
      if (job.status !== 'running' || this.hasExited) return;
      this.finished++;
      job.printed = job.log = `RESULT of ${label}`;
      this.host.jobs.finish(job);
    };
    if (this.commands[label] < Infinity) setTimeout(finish, this.commands[label]);
    return job;
  }

  #rested(agent) {
    if (agent.status !== 'idle' || this.hasExited || !this.host.agents.has(agent.id)) return;
    const goal = this.#goals.get(agent);
    if (agent !== this.root) this.#settle(agent);
    else if (this.kind === 'headless') [this.hasExited, this.answers] = [true, [agent.lastText ?? '']];
    else if (goal?.phase === 'active' && ++goal.rounds <= MAX_ROUNDS)
      agent.followup(this.host.message({ kind: 'goal' }));
    else if (goal?.phase === 'active') goal.phase = 'blocked';
  }

  #settle(child) {
    if ([...this.host.agents.values()].some(({ session }) => session.header.parentSession === child.id)) return;
    for (const job of this.#jobs) if (job.owner === child && job.status === 'running') job.status = 'killed';
    this.finished++;
    void this.host.settle(child, undefined, `subagent ${child.id} finished: ${child.lastText ?? ''}`);
  }
}
