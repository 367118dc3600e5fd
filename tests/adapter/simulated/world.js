// A fake host that plays whole sessions: its tools take time, and it has goals, subagents, compaction, a person and
// other plugins.

import { RequestError } from '../support/fake-agent.js';
import { FakeHost } from '../support/fake-host.js';
import { blocks, textOf } from '../support/fake-tools.js';
import { OTHER_PLUGINS } from '../support/other-plugins.js';
import { addBlockingServices, askSubagent, runInForeground, waitForTeammate } from './blocking.js';
import { Commands } from './commands.js';
import { isReminder } from './guard-texts.js';
import { factsIn, Model, QUESTION } from './model.js';
import { sleep } from './time.js';

export const THINKING_MS = 2000;
/** About what the real host's prompt and tool schemas come to, and a short reply. */
const PROMPT_CHARS = 30_000;
const REPLY_CHARS = 200;
const MAX_ROUNDS = 256;
/** The person presses Stop on the request that brings this. */
const ASIDE = 'Something else: what is the time?';

const sourceOf = ({ source }) => source.plugin ?? source.kind;

export class World {
  /**
   * Every step of every agent, in order: its `news`, and the model's `reply` or the request's `failure`. A step that a
   * plugin answered in the model's place has neither. `logged` is the reply as the plugins passed it on.
   */
  transcript = [];
  /** The characters of every request's input, which stand for its tokens. */
  inputChars = 0;
  /** Each message from the person or from a subagent to its parent, with when it was sent and when it was read. */
  questions = [];
  /** The messages that another plugin had for an agent. */
  notes = [];
  jobs = [];
  abortedCommands = [];
  /** An agent was ended, or left asleep for good, while it still had work. */
  hasDroppedWork = false;
  /** How and when a headless run ended. */
  exit;
  #goal;

  /** With `isMadeToFinish`, no agent is ended or left asleep while it still waits for its work. */
  constructor(plan, { isMadeToFinish = false } = {}) {
    const host = Object.assign(new FakeHost(plan.generation), { keepsLogs: true });
    host.capsWakes &&= !isMadeToFinish;
    Object.assign(this, { host, plan, isMadeToFinish, began: Date.now() });
    this.commands = new Commands(plan, () => this.now);
    host.runTool = (exec) => this.#tools[exec.name](exec.arguments, exec);
    if (plan.kind === 'headless') host.services.headlessStartup = {};
    addBlockingServices(this);
    host.services.goals = {
      get: (agent) => (agent === this.root ? this.#goal : undefined),
      pause: () => (this.#goal.phase = 'paused'),
    };
  }

  get now() {
    return Date.now() - this.began;
  }

  get isAtRest() {
    return !!this.exit || [...this.host.agents.values()].every(({ status }) => status === 'idle');
  }

  addOtherPlugins() {
    // The reviewer has nothing to say to an agent that has only announced a wait.
    const needsCorrection = (agent) => !agent.lastText || agent.hasReported;
    const onInjected = (agent, note) => this.notes.push({ agent, note });
    for (const name of this.plan.plugins ?? []) OTHER_PLUGINS[name](this.host, { needsCorrection, onInjected });
  }

  start() {
    const { host, plan } = this;
    this.root = this.#enliven(host.agent(), plan.root);
    if (this.root.model.hasGoal)
      this.#goal = { id: 'goal', revision: 1, phase: 'active', activation: 'armed', rounds: 0 };
    host.plugIn('agent/status', ({ agent, status }) => status === 'idle' && queueMicrotask(() => this.#rested(agent)));
    this.root.followup(host.message());
    if (plan.person) setTimeout(() => this.#ask(this.root, plan.person.how, QUESTION), plan.person.atMs);
  }

  /** `how` is `steer`, or `followup` for a message that is only queued. */
  #ask(agent, how, words, source = { kind: 'user' }) {
    const message = this.host.message(source, words);
    this.questions.push({ id: message.id, to: agent.model.name, from: source.kind, how, sentMs: this.now });
    agent[how](message);
  }

  #enliven(agent, name) {
    const model = new Model({ name, ...this.plan.models[name] }, { ...this.plan, isMadeToFinish: this.isMadeToFinish });
    /** What the model has yet to read, and the sequence numbers of the results that are in its context. */
    Object.assign(agent, { model, news: [], results: [], contextChars: PROMPT_CHARS });
    agent.think = (messages) => this.#step(agent, messages);
    agent.onResult = ({ text, isError }, call) => {
      const { calledAt } = agent;
      agent.news.push({ call, text, isError, calledAt, ms: Date.now() - calledAt });
      agent.results.push(agent.events.length - 1);
      if (!(agent.results.length >= this.plan.compactsEvery)) return;
      const [start, end] = [agent.results[0], agent.results.splice(0).at(-1)];
      agent.log('user/message', { source: { kind: 'compact' } }, { surfaceOp: { op: 'replace', start, end } });
    };
    return agent;
  }

  async #step(agent, messages) {
    if (this.exit) return false;
    for (const message of messages) {
      agent.news.push({ source: sourceOf(message), text: textOf(message.content) });
      const question = this.questions.find(({ id }) => id === message.id);
      if (question) question.readMs = this.now;
    }
    for (;;) {
      const step = { atMs: this.now, model: agent.model.name, news: [...agent.news] };
      this.transcript.push(step);
      const request = { sessionId: agent.id, signal: agent.signal };
      const chunks = await Array.fromAsync(
        this.host.waterfall('llm/stream', [request], () => this.#provide(agent, step)),
      );
      if (this.exit) return false;
      const end = chunks.findLast(({ type }) => type === 'finish').reason.kind;
      if (end !== 'error') {
        const said = chunks.flatMap(({ block }) => block ?? []);
        const calls = said.flatMap((block) => block.call ?? []);
        step.logged = { text: textOf(said), calls, end, atMs: this.now };
        agent.hasReported ||= factsIn(step.logged.text).length > 0;
        const goesOn = await agent.reply(step.logged);
        return end === 'max-tokens' ? end : goesOn;
      }
      const action = await this.host.waterfall('agent/request-error', [{ agent }], async () => undefined);
      if (action?.kind !== 'retry') throw new RequestError();
    }
  }

  /**
   * The provider. A model whose plan says that it `fails` does so from its report on, or only for a reminder: with
   * an `error`, or at the token limit.
   */
  async *#provide(agent, step) {
    const { model, signal } = agent;
    step.section = this.host.sections.get('wait-guard')?.text({ agent }) ?? '';
    agent.contextChars += step.news.reduce((sum, { text }) => sum + text.length, REPLY_CHARS);
    this.inputChars += step.section.length + agent.contextChars;
    if (step.news.some(({ text }) => text === ASIDE)) this.#pressStop(agent);
    const thinkingMs = model.thinkingMs ?? this.plan.thinkingMs ?? THINKING_MS;
    await sleep(model.repliesAtOnce(step.news) ? 0 : thinkingMs, undefined, { signal });
    const { at, how } = model.fails ?? {};
    const failsReminder = at === 'reminder' && step.news.length > 0 && step.news.every(isReminder);
    const reply = agent.isBroken || failsReminder ? {} : model.next(step.news);
    agent.isBroken ||= at === 'report' && reply.isReport;
    step.failure = agent.isBroken || failsReminder ? how : undefined;
    if (step.failure !== 'error') agent.news = [];
    if (!step.failure) {
      step.reply = reply;
      if (reply.text) yield { type: 'block-end', block: blocks(reply.text)[0] };
      for (const call of reply.calls ?? []) yield { type: 'block-end', block: { type: 'tool-call', call } };
    }
    yield { type: 'finish', reason: { kind: step.failure ?? 'stop' } };
  }

  /** The person thinks better of their aside, and a little later tells the agent to go on. */
  #pressStop(agent) {
    agent.news = agent.news.filter(({ text }) => text !== ASIDE);
    setTimeout(() => agent.cancel({ kind: 'user' }), THINKING_MS / 2);
    setTimeout(() => this.#ask(agent, 'followup', 'Go on.'), THINKING_MS);
  }

  #tools = {
    bash: (args, exec) =>
      args.run_in_background
        ? { kind: 'background', jobId: this.startJob(exec.agent, args.command).id }
        : runInForeground(this, args, exec),
    job_kill: ({ job_id }, { agent }) => {
      this.host.jobs.service.kill(job_id, this.host.jobs.callerOf(agent));
      return `requested cancellation of job ${job_id}`;
    },
    read: ({ file_path }) => `contents of ${file_path}`,
    subagent: (args, exec) =>
      args.run_in_background === false && !this.host.isModern
        ? askSubagent(this, args, exec)
        : `started subagent ${this.startChild(exec.agent, args.prompt).id}`,
    send_message: (_args, { agent }) => {
      const [parent, kind] = [this.#parentOf(agent), this.host.isModern ? 'agent-message' : 'subagent-report'];
      if (!parent) throw new Error('the parent is gone');
      this.#ask(parent, 'steer', 'Which branch is it?', { kind, senderSessionId: agent.id });
      parent.onTeamNews?.();
      return 'sent';
    },
    wait_agent: (args, exec) =>
      this.#hasChildren(exec.agent) ? waitForTeammate(args, exec) : { timedOut: false, noProgress: {} },
    update_goal: () => ((this.#goal.phase = 'complete'), 'goal complete'),
  };

  startChild(parent, model) {
    const child = this.#enliven(this.host.startChild(parent), model);
    child.followup(this.host.message());
    return child;
  }

  addJob(agent, traits) {
    this.jobs.push(this.host.jobs.start(agent, traits));
    return this.jobs.at(-1);
  }

  startJob(agent, label) {
    const job = this.addJob(agent, { label });
    job.cancel = this.commands.start(label, agent.model.name, {
      print: (text) => this.host.jobs.print(job, text),
      exit: (exitCode) => this.finishJob(Object.assign(job, { exitCode }), { detail: `exit code: ${exitCode}` }),
    });
    return job;
  }

  finishJob(job, outcome) {
    if (job.status === 'running' && !this.exit) this.host.jobs.finish(job, outcome);
  }

  #rested(agent) {
    if (agent.status !== 'idle' || this.exit || !this.host.agents.has(agent.id)) return;
    const isEnding = agent !== this.root || this.plan.kind === 'headless';
    if (isEnding && this.isMadeToFinish && agent.model.isUnfinished && !agent.isBroken) return;
    if (agent !== this.root) this.#settle(agent);
    else if (isEnding) this.#exit();
    else if (this.#goal?.phase === 'active') this.#nextRound();
    else if (this.plan.person?.thenStops && this.#hasJustAnsweredPerson()) this.#ask(agent, 'followup', ASIDE);
  }

  #hasJustAnsweredPerson() {
    const fromPerson = this.questions.filter(({ from }) => from === 'user');
    return fromPerson.length === 1 && fromPerson[0].readMs !== undefined;
  }

  #nextRound() {
    if (this.root.lastEnd === 'error') this.#goal.activation = 'disarmed';
    else if (++this.#goal.rounds > MAX_ROUNDS) this.#goal.phase = 'blocked';
    else if (this.#goal.activation === 'armed') this.root.followup(this.host.message({ kind: 'goal' }));
  }

  #parentOf({ session }) {
    return this.host.agents.get(session.header.parentSession);
  }

  #hasChildren(agent) {
    return [...this.host.agents.values()].some((other) => this.#parentOf(other) === agent);
  }

  /** Host 0.2 waits for a run's subagents, and host 0.1 abandons them. */
  #exit() {
    if (this.host.isModern && this.#hasChildren(this.root)) return;
    this.exit = { atMs: this.now, code: this.root.lastEnd === 'completed' ? 0 : 1 };
  }

  #settle(child) {
    if (this.#hasChildren(child)) return;
    const { host } = this;
    this.hasDroppedWork ||= child.model.isUnfinished;
    for (const job of this.jobs) {
      if (job.owner === child && job.status === 'running') host.jobs.service.kill(job.id, host.jobs.callerOf(child));
    }
    if (child.answerCall) {
      host.dispose(child);
      host.emit('subagent/end', { id: child.id, local: true });
      return child.answerCall({ stopReason: 'completed', output: blocks(`answer: ${child.lastText ?? ''}`) });
    }
    void host.settle(child, undefined, `subagent ${child.id} finished: ${child.lastText ?? ''}`);
    this.#parentOf(child)?.onTeamNews?.();
  }
}
