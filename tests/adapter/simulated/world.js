// A fake host that plays whole sessions: its tools take time, and it has goals, subagents and compaction.

import { FakeHost } from '../support/fake-host.js';
import { addBlockingServices, askSubagent, runInForeground, waitForTeammate } from './blocking.js';
import { QUESTION } from './model.js';
import { sleep } from './time.js';

export const THINKING_MS = 2000;
/** About what the real host's prompt and tool schemas come to, and a short reply. */
const PROMPT_CHARS = 30_000;
const REPLY_CHARS = 200;
const MAX_ROUNDS = 256;
/** When a server prints a line, after its start. */
const SERVER_LINES_MS = [9000, 9500, 40_000, 80_000, 120_000, 160_000];
const blocks = (text) => [{ type: 'text', text }];
const textOf = (content) => content.map((block) => block.text).join('');

export class World {
  requests = 0;
  /** The characters of every request's input, which stand for its tokens. */
  inputChars = 0;
  /** Everything that any model was given or said, in order. */
  transcript = [];
  /** What the root agent has said, each with its time. */
  said = [];
  /** An agent was ended, or left asleep for good, while it still wanted a job's result or a child's report. */
  hasDroppedWork = false;
  /** A headless run has exited. */
  hasExited = false;
  /** How long the person's message took to reach the model. */
  heardAfterMs;
  /** The commands that ran before the one that they depend on had ended. */
  overtakes = 0;
  #wroteAt;
  #done = new Set();
  #jobs = [];
  #goals = new Map();

  /**
   * `commands` gives how long each takes: Infinity for one that hangs or serves. Something outside the host is
   * ready after `outsideMs`. With `keepsAgents`, no agent is ended while it still waits for its work.
   */
  constructor({ generation, kind, commands, compactsEvery, outsideMs, keepsAgents }) {
    this.host = Object.assign(new FakeHost(generation), { keepsLogs: true });
    Object.assign(this, { kind, commands, compactsEvery, outsideMs, keepsAgents, began: Date.now() });
    this.host.runTool = (exec) => this.tools[exec.name].call(this, exec.arguments, exec.agent, exec);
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

  get isAtRest() {
    return this.hasExited || [...this.host.agents.values()].every(({ status }) => status === 'idle');
  }

  #enliven(agent, model) {
    /** What the model has yet to read, and the sequence numbers of the results that are in its context. */
    Object.assign(agent, { model, news: [], results: [], contextChars: PROMPT_CHARS });
    agent.think = async (messages) => {
      if (this.hasExited) return false;
      agent.news.push(...messages.map(({ content }) => textOf(content)));
      if (agent.news.includes(QUESTION)) this.heardAfterMs ??= Date.now() - this.#wroteAt;
      const { text, tool, args, second } = await this.#request(agent);
      if (this.hasExited) return false;
      const content = tool ? [{ type: 'tool-call' }] : text ? blocks(text) : [];
      agent.log('assistant/message', { turn: agent.turns, message: { content } });
      if (text) agent.lastText = text;
      if (text && agent === this.root) this.said.push({ text, atMs: Date.now() - this.began });
      const step = this.requests;
      for (const call of tool ? [{ tool, args }, ...(second ? [second] : [])] : []) await this.#call(agent, call, step);
      return tool !== undefined;
    };
    return agent;
  }

  /** A plugin may answer in the model's place, or drop its reply. */
  async #request(agent) {
    const provider = async function* (world) {
      const [section, news] = [
        world.host.sections.get('wait-guard')?.text({ agent }) ?? '',
        agent.news.splice(0).join('\n'),
      ];
      world.requests++;
      world.inputChars += section.length + (agent.contextChars += news.length + REPLY_CHARS);
      await sleep(THINKING_MS);
      const reply = agent.model.next(news);
      world.transcript.push({ atMs: Date.now() - world.began, model: agent.model.name, section, news, reply });
      yield { type: 'block-end', block: { type: reply.tool ? 'tool-call' : 'text', ...reply } };
    };
    const stream = this.host.waterfall('llm/stream', [{ sessionId: agent.id, signal: agent.signal }], () =>
      provider(this),
    );
    return (await Array.fromAsync(stream)).find(({ block }) => block)?.block ?? {};
  }

  async #call(agent, { tool, args }, step) {
    const { text, callId } = await this.host.call(agent, tool, args, { body: this.host.runTool, step });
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
    wait_agent(args, agent, exec) {
      return this.#hasChildren(agent) ? waitForTeammate(args, exec) : '{"timedOut":false,"noProgress":{}}';
    },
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
    const poll = /^sleep (\d+); gh /.exec(command);
    const checks = () => end(Date.now() - this.began >= this.outsideMs ? 'merged' : 'pending');
    if (poll) return setTimeout(checks, poll[1] * 1000);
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

  finishJob(job, text, status) {
    if (job.status !== 'running' || this.hasExited) return;
    job.printed = text;
    this.host.jobs.finish(job, { status });
  }

  #rested(agent) {
    if (agent.status !== 'idle' || this.hasExited || !this.host.agents.has(agent.id)) return;
    const goal = this.#goals.get(agent);
    const isEnding = agent !== this.root || this.kind === 'headless';
    if (isEnding && this.keepsAgents && agent.model.isUnfinished) return;
    if (agent !== this.root) this.#settle(agent);
    else if (this.kind === 'headless') this.#exit();
    else if (goal?.phase === 'active' && ++goal.rounds <= MAX_ROUNDS)
      agent.followup(this.host.message({ kind: 'goal' }));
    else if (goal?.phase === 'active') goal.phase = 'blocked';
  }

  #hasChildren({ id }) {
    return [...this.host.agents.values()].some(({ session }) => session.header.parentSession === id);
  }

  #exit() {
    this.hasDroppedWork ||= this.root.model.isUnfinished;
    [this.hasExited, this.exitedAtMs] = [true, Date.now() - this.began];
  }

  #settle(child) {
    if (this.#hasChildren(child)) return;
    this.hasDroppedWork ||= child.model.isUnfinished;
    for (const job of this.#jobs) {
      if (job.owner === child && job.status === 'running') Object.assign(job, { status: 'killed' }).cancel?.();
    }
    if (child.answerCall) {
      this.host.dispose(child);
      this.host.emit('subagent/end', { id: child.id, local: true });
      return child.answerCall({ stopReason: 'completed', output: blocks(`answer: ${child.lastText ?? ''}`) });
    }
    void this.host.settle(child, undefined, `subagent ${child.id} finished: ${child.lastText ?? ''}`);
    this.host.agents.get(child.session.header.parentSession)?.onSettlement?.();
  }
}
