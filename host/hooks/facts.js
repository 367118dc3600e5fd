// Answers the core's questions about the host. `src/protocol/facts.rs` says what each one means.

import { startOf } from '../compat/adopted-jobs.js';
import { compile } from '../compat/compile.js';
import { missingInternals } from '../compat/internals.js';
import { canPeek, hasJobTools, jobCaller, ownerOf } from '../compat/jobs.js';
import { longestCommandMs, programLimits, whole } from '../compat/limits.js';
import { configsFor, rootKind } from '../compat/registry.js';
import { ownEvents } from '../compat/session-log.js';
import { patchFile } from '../compat/settings-files.js';
import { describe, isReply, namesProducers, pending, textOf } from '../messages.js';
import { clientLanguages } from '../web/routes.js';

/** @import { Mount } from '../mount.js' */
/** @import * as core from '../protocol.js' */
/** @import { Agent, Block } from '../types.js' */

/**
 * @param {Mount} mount
 * @param {Agent} agent
 * @param {any} job
 * @returns {core.Job}
 */
const describeJob = (mount, agent, job) => ({
  id: job.id,
  kind: job.kind,
  label: String(job.label ?? '').slice(0, mount.setup.excerptChars),
  status: job.status,
  detail: job.detail,
  ageMs: mount.clock.age(startOf(agent, job)),
  silent: job.reported === true || ownerOf(job) === undefined,
  printed: whole(job.output?.total),
  ranMs: whole(job.finishedAt - startOf(agent, job)),
});

/**
 * @param {Mount} mount
 * @param {Agent} agent
 * @param {string} id
 */
function findJob(mount, agent, id) {
  const jobs = mount.ctx.get('jobs');
  if (!jobs) return mount.report('the job service', 'this host has none');
  try {
    const job = jobs.get(id, jobCaller(jobs, agent));
    return job && describeJob(mount, agent, job);
  } catch (error) {
    if (/another session/.test(String(error))) mount.metHiddenJob = true;
    else if (!/unknown job/i.test(String(error))) throw error;
    return null;
  }
}

/**
 * @param {Mount} mount
 * @param {Agent} agent
 */
function canDelegate(mount, agent) {
  const [subagents, tools] = [mount.ctx.get('subagents'), mount.ctx.get('tools')];
  if (!subagents) return false;
  const depth = agent.session.header.delegationDepth ?? 0;
  const configs = configsFor(mount, agent, 'tool-subagent');
  return (configs.length > 0 ? configs : [{}]).some(({ toolName = mount.setup.subagentTool, maxDepth }) => {
    const limit = subagents.resolveMaxDepth ? subagents.resolveMaxDepth(maxDepth) : maxDepth;
    // The limit may be missing or no number. The comparison is then false, and any depth is allowed.
    return !(depth >= limit) && (!tools?.get || tools.get(toolName, agent) !== undefined);
  });
}

/**
 * @param {Mount} mount
 * @param {Agent} agent
 * @returns {core.Session}
 */
function describeSession(mount, agent) {
  const { shellTools, defaultHostWakes } = mount.setup;
  const configs = configsFor(mount, agent, 'tool-jobs');
  const least = (/** @type {string} */ key) => whole(Math.min(...configs.map((config) => config[key] ?? Infinity)));
  const hostWakeCap = least('maxConsecutiveWakes');
  const shell = shellTools.map((name) => mount.ctx.get('tools')?.get?.(name, agent)).find(Boolean);
  const shellArguments = shell?.parameters?.properties;
  const goal = mount.attempt('the goal service', () => mount.ctx.get('goals')?.get(agent));
  return {
    kind: agent.session.header.origin === 'subagent' ? 'subagent' : rootKind(mount),
    quiet: configs.some((config) => config.completionDelivery === 'quiet'),
    hostWakeCap: hostWakeCap && Math.min(hostWakeCap, 2 ** 31),
    // Host 0.1 fills in a default cap, so there a person has chosen it only if it differs from that.
    hostWakeCapChosen: hostWakeCap !== undefined && (hostWakeCap !== defaultHostWakes || namesProducers(agent)),
    hostDefaultWaitMs: least('waitTimeoutMs'),
    hostMaxWaitMs: least('maxWaitTimeoutMs'),
    hostMaxCommandMs: longestCommandMs(mount),
    noJobTools: !hasJobTools(mount, agent),
    cannotDelegate: !canDelegate(mount, agent),
    fixedCommandTimeout: !!shellArguments?.command && !shellArguments.timeoutMs,
    lastGoalRound: goal?.roundsStarted >= goal?.maxGoalRounds,
  };
}

/** @param {Agent} agent */
function latestAnswer({ session }) {
  /** @type {Block[]} */
  const content = ownEvents(session)?.findLast(isReply)?.data.message.content ?? [];
  return content.flatMap(({ type, text }) => (type === 'text' ? [text] : [])).join('');
}

/** @param {Agent} agent */
function answeredTurn({ session }) {
  const latest = ownEvents(session)?.findLast(({ type }) => /^(assistant\/message|turn\/)/.test(type));
  /** @type {Block[] | undefined} */
  const content = latest?.data.message?.content;
  return content?.every(({ type }) => type !== 'tool-call') ? whole(latest?.data.turn) : undefined;
}

/**
 * @param {Mount} mount
 * @returns {core.Facts}
 */
export function factsOf(mount) {
  const service = (/** @type {string} */ name) => mount.ctx.get(name);
  /**
   * Makes the answer to a question about an agent, which is undefined if the host has no such agent.
   * @type {<T>(answer: (agent: Agent, id: string) => T) => (agentId: string, id?: string) => T | undefined}
   */
  const ofAgent =
    (answer) =>
    (agentId, id = '') => {
      const agent = mount.agents.byId(agentId);
      return agent && answer(agent, id);
    };
  return {
    job: ofAgent((agent, id) => findJob(mount, agent, id)),
    jobs: ofAgent((agent) => {
      const jobs = service('jobs');
      return jobs?.list(jobCaller(jobs, agent)).map((/** @type {unknown} */ job) => describeJob(mount, agent, job));
    }),
    session: ofAgent((agent) => describeSession(mount, agent)),
    inbox: ofAgent((agent) => pending(agent).map((one, at) => describe(mount, one, at >= agent.inbox.nextStep.length))),
    unread: ofAgent((agent) => pending(agent).map(({ content }) => textOf(content))),
    dropped: ofAgent((agent) => mount.inboxes.dropped(agent).map((message) => describe(mount, message))),
    child: ofAgent((agent) => (agent.status === 'running' ? 'running' : pending(agent).length > 0 ? 'stuck' : 'idle')),
    label: ofAgent(
      ({ session }) => ownEvents(session)?.findLast(({ type }) => type === 'subagent/descriptor')?.data.label,
    ),
    answer: ofAgent(latestAnswer),
    answeredTurn: ofAgent(answeredTurn),
    goal: ofAgent((agent) => {
      const goal = service('goals')?.get(agent);
      return goal?.phase === 'active' && goal.activation === 'armed';
    }),
    canMove: ofAgent((agent, id) => mount.foreground.canMove(agent, id)),
    shown: ofAgent((agent, id) => mount.context.shown(agent, id)),
    programLimits: () => programLimits(mount),
    compile: (code) => compile(code, (service('ptcRuntime')?.programFormat ?? 'function-body') === 'function-body'),
    settings: () => ({
      file: patchFile(mount),
      rejected: mount.rejectedEdit,
      cardFile: service('settings')?.documentPath,
    }),
    clientLanguage: ofAgent((agent) => clientLanguages.get(agent)),
    missingInternals: () => missingInternals(mount),
    missing() {
      /** @type {Record<core.Feature, unknown>} */
      const present = {
        jobs: service('jobs'),
        programs: service('codeRuntime') ?? service('ptcRuntime'),
        subagents: service('subagents'),
        liveAgents: mount.agents.knowsLiveAgents(),
        outputPeek: canPeek(service('jobs')),
      };
      return /** @type {core.Feature[]} */ (Object.keys(present)).filter((feature) => !present[feature]);
    },
  };
}
