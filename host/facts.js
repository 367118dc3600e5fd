// Answers the core's questions about the host. `src/protocol/facts.rs` defines them.

import { fileURLToPath } from 'node:url';

import { compile } from './compile.js';
import { hasActiveGoal } from './goals.js';
import { describe, namesProducers, ownEvents, textOf } from './messages.js';
import { canPeek } from './output.js';
import { configsFor, runtimes, unproxied } from './registry.js';

/** @import { Agent, Block } from './types.js' */
/** @import { Mount } from './mount.js' */

const CLIENT_RUNNERS = ['acp', 'sdk-jsonrpc-server'];
/** The cap that 0.1.0-rc.8 fills in when no one sets it. */
const DEFAULT_HOST_WAKES = 3;
/** A job's label is its command, whose end may name the file that it writes. */
const MAX_LABEL_CHARS = 2048;
const MAX_PASSED_ON_CHARS = 64 * 1024;

/** @param {any} jobs */
const takesSessionIds = (jobs) => typeof jobs.events?.subscribe === 'function';

/**
 * @param {any} jobs
 * @param {Agent} agent
 */
export const jobCaller = (jobs, agent) => (takesSessionIds(jobs) ? agent.id : agent);

/**
 * Every turn's end asks this, and a listing needs nothing that the service's proxy adds.
 * @param {Mount} mount
 * @param {Agent} agent
 * @returns {any[] | undefined}
 */
export function listJobs({ ctx }, agent) {
  const jobs = unproxied(ctx.get('jobs'));
  return jobs?.list(jobCaller(jobs, agent));
}

/** @param {unknown} value */
const whole = (value) => (typeof value === 'number' && value >= 0 && value < 2 ** 53 ? Math.floor(value) : undefined);

/**
 * @param {Mount} mount
 * @param {any} job
 */
function describeJob(mount, job) {
  return {
    id: job.id,
    kind: job.kind,
    label: String(job.label ?? '').slice(0, MAX_LABEL_CHARS),
    status: job.status,
    ageMs: mount.clock.age(job.startedAt),
    silent: job.reported === true || (job.owner ?? job.ownerSession) === undefined,
    printed: whole(job.output?.total),
    ranMs: whole(job.finishedAt - job.startedAt),
  };
}

/** @type {Record<string, (mount: Mount, agent: Agent, id: string) => unknown>} */
const ABOUT_AN_AGENT = {
  job(mount, agent, id) {
    const jobs = mount.ctx.get('jobs');
    if (!jobs) return mount.report('the job service', 'this host has none');
    try {
      const job = jobs.get(id, jobCaller(jobs, agent));
      return job && describeJob(mount, job);
    } catch (error) {
      if (/unknown job/i.test(String(error))) return null;
      if (!/another session/.test(String(error))) throw error;
      mount.unseenJob = id;
      return null;
    }
  },

  jobs: (mount, agent) => listJobs(mount, agent)?.map((job) => describeJob(mount, job)),

  session(mount, agent) {
    const found = runtimes(mount, ['tool-jobs', 'headless-runner', ...CLIENT_RUNNERS]);
    const configs = configsFor(mount, agent, found.get('tool-jobs') ?? []);
    const least = (/** @type {string} */ key) => whole(Math.min(...configs.map((config) => config[key] ?? Infinity)));
    let kind = 'interactive';
    if (agent.session.header.origin === 'subagent') kind = 'subagent';
    else if (found.has('headless-runner') || mount.ctx.get('headlessStartup')) kind = 'headless';
    else if (CLIENT_RUNNERS.some((name) => found.has(name))) kind = 'client';
    const hostWakeCap = least('maxConsecutiveWakes');
    const tools = mount.ctx.get('tools');
    const shellArguments = (tools?.get?.('bash', agent) ?? tools?.get?.('pwsh', agent))?.parameters?.properties;
    return {
      kind,
      quiet: configs.some((config) => config.completionDelivery === 'quiet'),
      hostWakeCap: hostWakeCap && Math.min(hostWakeCap, 2 ** 31),
      hostWakeCapChosen: hostWakeCap !== undefined && (hostWakeCap !== DEFAULT_HOST_WAKES || namesProducers(agent)),
      hostDefaultWaitMs: least('waitTimeoutMs'),
      hostMaxWaitMs: least('maxWaitTimeoutMs'),
      noJobTools: !!tools?.get && !tools.get('job_output', agent),
      fixedCommandTimeout: !!shellArguments?.command && !shellArguments.timeoutMs,
    };
  },

  inbox: (_mount, { inbox }) => [
    ...inbox.nextStep.map((message) => describe(message, false)),
    ...inbox.nextTurn.map((message) => describe(message, true)),
  ],

  child(_mount, agent) {
    if (agent.status === 'running') return 'running';
    const { nextStep, nextTurn } = agent.inbox;
    return nextStep.length + nextTurn.length > 0 ? 'stuck' : 'idle';
  },

  unread: (_mount, { inbox }) =>
    [...inbox.nextStep, ...inbox.nextTurn].map(({ content }) => textOf(content).slice(0, MAX_PASSED_ON_CHARS)),

  answer(_mount, agent) {
    /** @type {Block[] | undefined} */
    const content = ownEvents(agent.session)?.findLast(({ type }) => type === 'assistant/message')?.data.message
      .content;
    return textOf(content?.filter(({ type }) => type === 'text')).slice(0, MAX_PASSED_ON_CHARS);
  },

  answeredTurn(_mount, agent) {
    const latest = ownEvents(agent.session)?.findLast(({ type }) => /^(assistant\/message|turn\/)/.test(type));
    /** @type {Block[] | undefined} */
    const content = latest?.data.message?.content;
    return content?.every(({ type }) => type !== 'tool-call') ? whole(latest?.data.turn) : undefined;
  },

  goal: hasActiveGoal,

  canMove: (mount, agent, id) => mount.foreground.canMove(agent, id),

  shown: (mount, agent, id) => mount.context.shown(agent, id),

  label: (_mount, agent) =>
    ownEvents(agent.session)?.findLast((event) => event.type === 'subagent/descriptor')?.data.label,
};

/** @type {Record<string, (mount: Mount, about: string) => unknown>} */
const ABOUT_THE_HOST = {
  programLimits({ ctx }) {
    const perCall = ctx.get('ptcRuntime')?.timeout;
    const deadlineMs = whole(perCall ? perCall.defaultMs : ctx.get('codeRuntime')?.config?.maxWallMs);
    return deadlineMs === undefined ? null : { deadlineMs, maxMs: whole(perCall?.maxMs) };
  },

  compile: ({ ctx }, code) =>
    compile(code, (ctx.get('ptcRuntime')?.programFormat ?? 'function-body') === 'function-body'),

  settings: ({ ctx, rejectedEdit }) => ({
    file:
      ctx.get('profileContext')?.patchPath ?? (ctx.baseUrl && fileURLToPath(new URL('cordis.patch.yml', ctx.baseUrl))),
    rejected: rejectedEdit,
  }),

  missing({ ctx, agents }) {
    const present = {
      jobs: ctx.get('jobs'),
      programs: ctx.get('codeRuntime') ?? ctx.get('ptcRuntime'),
      subagents: ctx.get('subagents'),
      liveAgents: agents.knowsLiveAgents(),
      outputPeek: canPeek(ctx.get('jobs')),
    };
    return Object.entries(present).flatMap(([feature, service]) => (service ? [] : [feature]));
  },
};

/**
 * @param {Mount} mount
 * @param {{ask: string, about: string, id: string}} question
 * @returns {unknown} nullish when the host cannot tell
 */
export function answer(mount, { ask, about, id }) {
  if (ask in ABOUT_THE_HOST) return ABOUT_THE_HOST[ask](mount, about);
  const agent = mount.agents.byId(about);
  return agent && ABOUT_AN_AGENT[ask](mount, agent, id);
}
