// A fake host that plays whole sessions: its tools take time, and it has goals, subagents and compaction.

import { FakeHost } from '../support/fake-host.js';
import { addBlockingServices, askSubagent, runInForeground, waitForTeammate } from './blocking.js';
import { sleep } from './time.js';

const THINKING_MS = 2000;
const MAX_ROUNDS = 256;
const QUESTION = 'How is it going?';
/** When a server prints a line, after its start. */
const SERVER_LINES_MS = [9000, 9500, 40_000, 80_000, 120_000, 160_000];
const blocks = (text) => [{ type: 'text', text }];
const textOf = (content) => content.map((block) => block.text).join('');

export class World {
  requests = 0;
  /** What the person or the script is left with. */
  answers = [];
  /** A headless run has exited. */
  hasExited = false;
  /** How long the person's message took to reach the model. */
  heardAfterMs;
  /** The commands that ran before the one that they depend on had ended. */
  overtakes = 0;
  #wroteAt;
  #settled = 0;
  #done = new Set();
  #jobs = [];
  #goals = new Map();

  /** `commands` gives how long each takes: Infinity for one that hangs or serves. */
  constructor({ generation, kind, commands, compactsEvery }) {
    this.host = Object.assign(new FakeHost(generation), { keepsLogs: true });
    Object.assign(this, { kind, commands, compactsEvery });
    if (kind === 'headless') this.host.services.headlessStartup = {};
    addBlockingServices(this);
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

  /** `how` is `steer`, or `followup` for a message that is only queued. */
  personWrites({ how, atMs }) {
    const write = () => ((this.#wroteAt = Date.now()), this.root[how](this.host.message(undefined, QUESTION)));
    setTimeout(write, atMs);
  }

  /** The commands and subagents that ran to their end. */
  get finished() {
    return this.#done.size + this.#settled;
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
      if (agent.news.includes(QUESTION)) this.heardAfterMs ??= Date.now() - this.#wroteAt;
      const { tools } = await this.host.waterfall('system-prompt/assemble', [{}, { agent }], async () => ({
        tools: ['all'],
      }));
      const { text, tool, args, second } = await this.#request(agent, () =>
        model.next(agent.news.splice(0).join('\n'), tools.length > 0),
      );
      const content = tool ? [{ type: 'tool-call' }] : blocks(text);
      agent.log('assistant/message', { turn: agent.turns, message: { content } });
      if (text) agent.lastText = text;
      if (text && agent === this.root && this.kind !== 'headless') this.answers.push(text);
      const step = this.requests;
      for (const call of tool ? [{ tool, args }, ...(second ? [second] : [])] : []) await this.#call(agent, call, step);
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

  async #call(agent, { tool, args }, step) {
    const body = (exec) => this.tools[tool].call(this, exec.arguments, agent, exec);
    const { text } = await this.host.call(agent, tool, args, { body, step });
    const { callId } = agent.events.findLast(({ type }) => type === 'tool/call').data;
    agent.news.push(text);
    agent.results.push(agent.events.length);
    agent.log('tool/result', { message: { toolCallId: callId, content: blocks(text) } });
    if (agent.results.length < this.compactsEvery) return;
    const [start, end] = [agent.results[0], agent.results.splice(0).at(-1)];
    agent.log('user/message', { source: { kind: 'compact' } }, { surfaceOp: { op: 'replace', start, end } });
  }

  tools = {
    bash(args, agent, exec) {
      if (args.run_in_background) return `started background job ${this.startJob(agent, args.command).id}`;
      return runInForeground(this, args, exec);
    },
    job_kill({ job_id }) {
      Object.assign(
        this.#jobs.find(({ id }) => id === job_id),
        { status: 'killed' },
      ).cancel?.();
      return `requested cancellation of job ${job_id}`;
    },
    read: ({ file_path }) => `contents of ${file_path}`,
    subagent(args, parent, exec) {
      if (args.run_in_background === false && !this.host.isModern) return askSubagent(this, args, exec);
      return `started subagent ${this.startChild(parent, args.prompt).id}`;
    },
    wait_agent: (args, _agent, exec) => waitForTeammate(args, exec),
    list_agents: () => 'running',
    update_goal(_args, agent) {
      this.#goals.get(agent).phase = 'complete';
      return 'goal complete';
    },
  };

  startChild(parent, model) {
    const child = this.#enliven(this.host.startChild(parent), this.models[model]);
    child.followup(this.host.message());
    return child;
  }

  /** Gives `end` the command's output when it has run, and returns its timer. */
  execute(command, end) {
    if (command in this.commands) {
      const finish = () => {
        if (this.hasExited) return;
        this.#done.add(command);
        end(`RESULT of ${command}`);
      };
      return this.commands[command] < Infinity ? setTimeout(finish, this.commands[command]) : undefined;
    }
    const [, seconds = 0, tool, log] = /^(?:sleep (\d+); )?(tail|\.\/check) (\S+)/.exec(command);
    const look = () => {
      const writer = [...this.#done].find((done) => done.endsWith(`> ${log}`));
      this.overtakes += Number(tool !== 'tail' && !writer);
      end(writer ? `RESULT of ${tool === 'tail' ? writer : command}` : 'working');
    };
    return setTimeout(look, seconds * 1000);
  }

  addJob(agent, traits) {
    this.#jobs.push(this.host.jobs.start(agent, traits));
    return this.#jobs.at(-1);
  }

  startJob(agent, label) {
    const job = this.addJob(agent, { label });
    const timer = this.execute(label, (text) => this.finishJob(job, text));
    job.cancel = () => clearTimeout(timer);
    const serve = () => job.status === 'running' && this.host.jobs.print(job, 'ready\n');
    if (label === 'npm run dev') for (const ms of SERVER_LINES_MS) setTimeout(serve, ms);
    return job;
  }

  finishJob(job, text) {
    if (job.status !== 'running' || this.hasExited) return;
    job.printed = text;
    this.host.jobs.finish(job);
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
    for (const job of this.#jobs) {
      if (job.owner === child && job.status === 'running') Object.assign(job, { status: 'killed' }).cancel?.();
    }
    this.#settled++;
    if (child.answerCall) {
      this.host.dispose(child);
      this.host.emit('subagent/end', { id: child.id, local: true });
      return child.answerCall({ stopReason: 'completed', output: blocks(`answer: ${child.lastText ?? ''}`) });
    }
    void this.host.settle(child, undefined, `subagent ${child.id} finished: ${child.lastText ?? ''}`);
    this.host.agents.get(child.session.header.parentSession)?.onSettlement?.();
  }
}
