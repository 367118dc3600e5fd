// The live demo: plays the tasks of tasks.js against a real model, without the plugin and with it.
// The model's commands run in scratch folders and in the host's sandbox. No one is there to approve more.

import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

import { waitGuard } from '../support/command-line.js';
import { Host } from '../support/host.js';
import { comparison, seconds, thousands } from './table.js';
import { BEGUN_FILE, CODE_FILE, TASKS } from './tasks.js';

/** A task is cut off at either limit, so that a model that loops cannot run up a bill. */
const MAX_REQUESTS = 40;
const MAX_MINUTES = 5;
/** The person writes this many seconds into a task's script. */
const INTERRUPT_AFTER_SECONDS = 5;
const POLL_MS = 100;
/** An agent that has had nothing running at this many polls in a row will not be woken again. */
const QUIET_POLLS = 10;

/** Its message says what the person has to change. */
export class CannotPlay extends Error {}
export class NoSandbox extends CannotPlay {}

/** There is no default address, so the key goes only where the person has said. */
export function endpointIn({ DEEPSEEK_API_KEY: key, DEEPSEEK_BASE_URL: url }) {
  if (key && /^https?:\/\//.test(url) && URL.canParse(url)) return { key, url };
  throw new CannotPlay(
    'The live demo needs DEEPSEEK_API_KEY, and DEEPSEEK_BASE_URL with an address such as https://api.deepseek.com.',
  );
}

/** Runs inside the host. A subagent works in its parent's folder, which is how its requests are told apart. */
function noteFolders(ctx) {
  globalThis.demoFolders = {};
  ctx.on('session/event', ({ id, header }) => void (globalThis.demoFolders[id] = header.cwd));
}

/** One task in one host. A task's `meanwhile` is given its `write`, `send`, `pause` and `rested`. */
class Stage {
  /** Why it was cut off, if it was. */
  cutOff;
  /** The person's message during the task, with the time at which it was sent. */
  #interruption;
  /** The task's session, and those of its subagents. */
  #sessions = [];
  #deadline = Date.now() + MAX_MINUTES * 60_000;

  constructor(host, id, speed) {
    Object.assign(this, { host, speed, session: host.session(id), folder: join(host.folder, id) });
  }

  write = (file, text) => writeFileSync(join(this.folder, file), text, { mode: file.endsWith('.sh') ? 0o755 : 0o644 });

  send = async (text) => {
    if (!this.cutOff) await this.session.followup(text);
  };

  pause = (pauseSeconds) => {
    const end = Date.now() + (pauseSeconds * 1000) / this.speed;
    return this.#until(() => Date.now() >= end);
  };

  /** Waits until nothing more will happen without a message, or until `isEnough` says so. */
  rested = (isEnough = () => false) => {
    let quietPolls = 0;
    return this.#until(async () => {
      quietPolls = (await this.#isBusy()) ? 0 : quietPolls + 1;
      return quietPolls >= QUIET_POLLS || isEnough();
    });
  };

  /** Writes to the agent while the task's script is running. */
  async #interrupt(text) {
    const hasBegun = () => existsSync(join(this.folder, BEGUN_FILE));
    await this.rested(hasBegun);
    if (!hasBegun()) return;
    await this.pause(INTERRUPT_AFTER_SECONDS);
    if (this.cutOff) return;
    this.#interruption = { text, time: Date.now() };
    await this.session.steer(text);
  }

  async play({ prompt, files, interruption, meanwhile }) {
    mkdirSync(this.folder);
    for (const entry of Object.entries(files((count) => count / this.speed))) this.write(...entry);
    await this.host.rpc('create', this.session.id, this.folder);
    await this.send(prompt);
    if (interruption) await this.#interrupt(interruption);
    await meanwhile?.(this);
    await this.rested();
    // This ends the jobs and subagents of a task that was cut off.
    await this.host.rpc('dispose', this.session.id);
    return this;
  }

  /** The usage of each request. A reply that the guard gave in the model's place has none. */
  get usages() {
    const replies = this.#sessions.flatMap(({ events }) => events.filter(({ type }) => type === 'assistant/message'));
    return replies.map(({ data }) => data.usage ?? {}).filter((usage) => inputOf(usage) > 0);
  }

  get isRight() {
    const file = join(this.folder, CODE_FILE);
    const code = existsSync(file) && readFileSync(file, 'utf8').trim();
    return Boolean(code) && this.session.answers.some((answer) => answer.includes(code));
  }

  /** The time from the person's message until it went into a request. */
  get heardIn() {
    if (!this.#interruption) return 'not sent';
    const { text, time } = this.#interruption;
    const heard = this.session.events.find(
      ({ type, data }) => type === 'user/message' && data.content[0]?.text === text,
    );
    return heard ? seconds(heard.time - time) : 'never';
  }

  /** A subagent stays in the host's list until it has finished. */
  async #isBusy() {
    const agents = await this.host.rpc('liveAgents');
    const ours = agents.filter(({ id }) => this.#sessions.some((session) => session.id === id));
    const isAtWork = ({ status, jobs }) => status !== 'idle' || jobs.some((job) => job.status === 'running');
    return ours.length > 1 || ours.some(isAtWork);
  }

  /** Waits for a condition, unless the task is cut off first. */
  async #until(condition) {
    while (!this.cutOff) {
      const folders = await this.host.evaluate(() => globalThis.demoFolders);
      this.#sessions = this.host.sessions.filter(({ id }) => id === this.session.id || folders[id] === this.folder);
      this.cutOff = this.#reasonToCutOff();
      if (await condition()) return;
      await sleep(POLL_MS);
    }
  }

  #reasonToCutOff() {
    const failed = this.session.events.find(({ type, data }) => type === 'turn/end' && data.reason.kind === 'error');
    if (failed) return `a turn failed: ${failed.data.reason.error?.message}`;
    if (this.usages.length >= MAX_REQUESTS) return `it was cut off after ${MAX_REQUESTS} requests`;
    return Date.now() > this.#deadline ? `it was cut off after ${MAX_MINUTES} minutes` : undefined;
  }
}

/** The host counts the part of the input that the provider had cached apart from the rest. */
const inputOf = ({ inputTokens = 0, cacheReadTokens = 0, cacheWriteTokens = 0 }) =>
  inputTokens + cacheReadTokens + cacheWriteTokens;

function costOf(stages) {
  const usages = stages.flatMap((stage) => stage.usages);
  const total = (count) => usages.reduce((sum, usage) => sum + (count(usage) ?? 0), 0);
  return {
    requests: usages.length,
    'input tokens (cached)': `${thousands(total(inputOf))} (${thousands(total((usage) => usage.cacheReadTokens))})`,
    'output tokens': total((usage) => usage.outputTokens),
  };
}

/** No model is let near a host that would run its commands unconfined, or not at all. */
async function requireSandbox(host) {
  await host.rpc('create', 'sandbox-check', host.cwd);
  const { value, error } = await host.rpc('callAsPlugin', 'sandbox-check', 'bash', {
    command: 'true',
    description: 'Check the sandbox',
  });
  if (value?.sandbox?.mode === 'workspace-write') return;
  throw new NoSandbox(`The live demo needs the host's sandbox, which does not work here. ${error?.message ?? ''}`);
}

/** The sessions in which the guard stopped a turn, as their logs show. */
function stoppedSessions(host) {
  const { sessions } = JSON.parse(waitGuard(host, 'replay', '--json').stdout);
  return sessions.filter(({ guardDid }) => guardDid.stoppedTurns > 0).map(({ id }) => id);
}

async function playAll(host, speed) {
  await host.evaluate(noteFolders);
  const stages = await Promise.all(TASKS.map((task, index) => new Stage(host, `task-${index + 1}`, speed).play(task)));
  await host.shutDown();
  const stopped = stoppedSessions(host);
  const yesOrNo = (is) => (is ? 'yes' : 'no');
  const measuresOf = (stage, task) => ({
    ...costOf([stage]),
    ...(task.interruption && { 'you are heard in': stage.heardIn }),
    ...(task.isStopped && { 'a turn was stopped': yesOrNo(stopped.includes(stage.session.id)) }),
    'right answer': yesOrNo(stage.isRight),
  });
  const measures = Object.fromEntries(TASKS.map((task, index) => [task.name, measuresOf(stages[index], task)]));
  measures['All tasks'] = { ...costOf(stages), 'right answers': stages.filter(({ isRight }) => isRight).length };
  const notes = stages.flatMap(({ cutOff }, index) => (cutOff ? [`"${TASKS[index].name}": ${cutOff}`] : []));
  return { measures, notes };
}

/** With a `speed`, the tasks' own work takes that many times less. The guard keeps its default settings. */
export async function liveReport({ key, url }, { speed = 1 } = {}) {
  const env = { DEEPSEEK_API_KEY: key, DEEPSEEK_BASE_URL: url, DSH_PERMISSION_MODE: 'workspace-write' };
  const hosts = await Promise.all([false, true].map((plugin) => Host.prepare({ plugin, whole: true, env })));
  try {
    await Promise.all(hosts.map(async (host) => requireSandbox(await host.boot())));
    const [without, guarded] = await Promise.all(hosts.map((host) => playAll(host, speed)));
    return [
      comparison('The model', without.measures, guarded.measures),
      '',
      ...without.notes.map((note) => `Without the guard, ${note}`),
      ...guarded.notes.map((note) => `With the guard, ${note}`),
      'A live model does not do the same thing twice, so run this a few times before you conclude anything.',
    ].join('\n');
  } finally {
    await Promise.all(hosts.map((host) => host.close()));
  }
}
