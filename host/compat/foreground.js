// Lets a call that blocks end early, and keeps its work as a job.
//
// No host has an API for that, so this file wraps the service method that the tool's body waits on.
// A wrapper passes on every call that it was not told to expect.

import { readJob } from '../actions/own-calls.js';
import { textBlock, textOf } from '../messages.js';
import { adoptCommand, adoptSubagent, noteStart, outputReader } from './adopted-jobs.js';
import { commandsAreJobs, hasJobTools, hasRoomForJob } from './jobs.js';
import { asLines, followReads, noteStreams } from './unread-output.js';

/** @import { Agent, Exec, ToolResult } from '../types.js' */
/** @import { Call } from '../hooks/tools.js' */
/** @import { Mount } from '../mount.js' */
/** @import { Wrapper } from './wrappers.js' */

/**
 * A movable call whose tool is at work.
 * @typedef {object} Underway
 * @property {Call} call
 * @property {boolean} [isPreparing] its process has not started yet
 * @property {(marker: string, ranMs: number) => void} [move] turns its work into a job; it is set only while
 *   one of the wrappers here is waiting for that work
 * @property {(result: ToolResult) => ToolResult | Promise<ToolResult>} [amend] makes the tool's result say that the
 *   work is a job now; it is set once the call has been moved
 * @property {ReturnType<typeof followReads>} [reads] set once host 0.2 has moved it
 */

export class Foreground {
  /** @type {Map<string, Underway>} */
  #underway = new Map();
  /** @type {WeakMap<Agent, string>} Each agent's last movable call, which can no longer be moved once it has ended. */
  #latest;
  /** @type {((process: any) => void) | undefined} Set while the shell starts a movable command. */
  #onSpawn;
  #mount;

  /** @param {Mount} mount */
  constructor(mount) {
    this.#mount = mount;
    this.#latest = mount.agents.table();
  }

  /** Host 0.1 gives access to a command's output streams only at the moment when it spawns the process. */
  watchSpawns() {
    const { ctx, wrappers } = this.#mount;
    if (!commandsAreJobs(ctx.get('jobs'))) wrappers.add(ctx.get('subprocess'), 'spawn', this.#spawn);
  }

  /**
   * Runs a call so that `move` can end it.
   * @param {Call} call
   * @param {() => Promise<ToolResult>} next
   */
  async run(call, next) {
    /** @type {Underway} */
    const underway = { call };
    this.#mount.attempt('moving commands', () => this.#wrapFor(call.exec));
    this.#underway.set(call.id, underway);
    this.#latest.set(call.agent, call.id);
    try {
      const result = await next();
      const amended = result.isError ? result : Promise.resolve(result).then(underway.amend);
      return (await Promise.resolve(amended).catch((error) => this.#mount.report('moving commands', error))) ?? result;
    } finally {
      underway.reads?.end();
      this.#underway.delete(call.id);
    }
  }

  /**
   * @param {Agent} agent
   * @param {string} id of a call, which is not followed here while the guard only observes
   */
  canMove(agent, id) {
    const { ctx } = this.#mount;
    const [jobs, underway] = [ctx.get('jobs'), this.#underway.get(id)];
    const isOutOfReach = underway ? !underway.move || underway.isPreparing : this.#latest.get(agent) === id;
    if (!jobs || isOutOfReach || !hasJobTools(this.#mount, agent)) return false;
    return commandsAreJobs(jobs) || (hasRoomForJob(jobs, agent) && allowsBackground(ctx, underway?.call.exec));
  }

  /** @param {{call: string, marker: string, ranMs: number}} action */
  move({ call, marker, ranMs }) {
    this.#underway.get(call)?.move?.(marker, ranMs);
  }

  /**
   * Wraps the methods that this call will use. That is done at each call, since the host may have replaced a service.
   * @param {Exec} exec
   */
  #wrapFor(exec) {
    const { ctx, wrappers } = this.#mount;
    const jobs = ctx.get('jobs');
    if (commandsAreJobs(jobs)) {
      if (!isCommand(exec)) return;
      wrappers.add(jobs, 'wait', this.#waitOnJob);
      wrappers.add(ctx.get('shell'), 'execute', this.#prepareCommand);
    } else if (jobs && isCommand(exec)) {
      wrappers.add(ctx.get('shell'), 'run', this.#runCommand);
    } else if (jobs) {
      wrappers.add(ctx.get('subagents'), 'start', this.#startSubagent);
    }
  }

  /**
   * Finds the movable call on whose behalf the host has called a wrapped method. The calls of one turn share a signal,
   * so `matches` has to tell them apart.
   * @param {AbortSignal | undefined} signal
   * @param {(underway: Underway) => boolean} matches
   */
  #findCall(signal, matches) {
    if (!signal || signal.aborted) return undefined;
    for (const underway of this.#underway.values()) {
      const isTaken = underway.move || underway.amend;
      if (underway.call.exec.signal === signal && !isTaken && matches(underway)) return underway;
    }
    return undefined;
  }

  /**
   * Host 0.2 runs each command as a job and waits on it. If that wait returns early, the host keeps the job.
   * @type {Wrapper}
   */
  #waitOnJob = (wait, ...args) => {
    const [id, ms, caller, signal] = args;
    const underway = this.#findCall(signal, ({ call }) => call.agent.id === caller);
    if (!underway) return wait(...args);
    const own = linkTo(signal);
    underway.move = (_marker, timeoutMs) => {
      underway.amend = (result) => {
        const value = /** @type {{kind?: string}} */ (result.value);
        return value?.kind === 'promoted' ? { ...result, value: { ...value, timeoutMs } } : result;
      };
      // The host now reads the output so far.
      underway.reads = followReads(this.#mount, underway.call.agent, id);
      own.abort();
      this.#mount.send(caller, { moved: { job: id } });
    };
    return wait(id, ms, caller, own.signal)
      .catch((/** @type {unknown} */ error) => {
        if (!underway.amend || signal.aborted) throw error;
        return this.#mount.ctx.get('jobs').get(id, caller);
      })
      .finally(() => detach(underway, own));
  };

  /**
   * Host 0.2 kills a command whose wait returns before its sandbox is ready, so a call must not be moved until then.
   * @type {Wrapper}
   */
  #prepareCommand = (execute, spec, ...rest) => {
    const started = execute(spec, ...rest);
    for (const underway of this.#underway.values()) {
      if (underway.move || underway.call.exec.arguments.command !== spec?.command) continue;
      const done = () => (underway.isPreparing = false);
      underway.isPreparing = true;
      Promise.resolve(started).then(done, done);
    }
    return started;
  };

  /**
   * Host 0.1 kills a command when its signal aborts or its timeout passes. This gives it a signal and a timeout of
   * the guard's own instead, so that it can outlive its call.
   * @type {Wrapper}
   */
  #runCommand = (run, spec, ...rest) => {
    const underway = this.#findCall(spec?.signal, ({ call }) => call.exec.arguments.command === spec.command);
    if (!underway) return run(spec, ...rest);
    const mount = this.#mount;
    const { id, agent, exec, orders } = underway.call;
    const { timeoutMs } = spec;
    const limitMs = orders.movable?.asksAtTimeout ? Math.max(orders.movable.limitMs, timeoutMs) : timeoutMs;
    const own = linkTo(spec.signal);
    /** @type {any} */
    let streams;
    /** @type {Promise<any>} */
    let running;
    this.#onSpawn = (process) => (streams = process?.collected);
    try {
      running = run({ ...spec, signal: own.signal, timeoutMs: limitMs }, ...rest);
    } finally {
      this.#onSpawn = undefined;
    }
    let timedOut = false;
    const atTimeout = () => {
      if (own.signal.aborted || underway.amend) return;
      mount.attempt('moving commands', () => mount.send(agent.id, { timedOut: { call: id } }));
      timedOut = !underway.amend;
      if (timedOut) own.abort();
    };
    const timer = orders.movable?.asksAtTimeout ? setTimeout(atTimeout, timeoutMs) : undefined;
    const ended = running.then((result) => ({ ...result, timeoutMs, ...(timedOut && { timedOut, aborted: false }) }));
    return new Promise((resolve, reject) => {
      ended.then(resolve, reject);
      underway.move = (marker, ranMs) => {
        if (own.signal.aborted) return;
        const jobId = adoptCommand(mount.ctx.get('jobs'), exec, running, outputReader(streams), own.abort);
        const nothing = { text: '', truncated: false };
        resolve({ exitCode: 0, signal: null, timedOut, aborted: false, timeoutMs, stdout: nothing, stderr: nothing });
        this.#handOver(underway, own, jobId, marker, ranMs);
      };
    }).finally(() => {
      clearTimeout(timer);
      detach(underway, own);
    });
  };

  /** @type {Wrapper} */
  #spawn = (spawn, ...args) => {
    const process = spawn(...args);
    noteStreams(process);
    this.#onSpawn?.(process);
    return process;
  };

  /**
   * On host 0.1 the subagent tool may block until the subagent has answered. This lets it return sooner.
   * @type {Wrapper}
   */
  #startSubagent = (start, provider, request, ...rest) => {
    const matches = (/** @type {Underway} */ { call }) => call.exec.arguments.prompt === request.prompt?.[0]?.text;
    const underway = this.#findCall(request?.signal, matches);
    if (!underway) return start(provider, request, ...rest);
    const own = linkTo(request.signal);
    // This marks the entry as taken, so that an equal call of the same step finds its own.
    underway.move = () => {};
    /** @param {any} run */
    const movable = (run) => ({
      id: run.id,
      dispose: () => (underway.amend ? undefined : run.dispose()),
      result: new Promise((resolve, reject) => {
        run.result.then(resolve, reject);
        underway.move = (marker, ranMs) => {
          if (own.signal.aborted) return;
          const jobId = adoptSubagent(this.#mount.ctx.get('jobs'), underway.call.exec, run, own.abort);
          resolve({ stopReason: 'completed', output: [textBlock('')] });
          this.#handOver(underway, own, jobId, marker, ranMs);
        };
      }).finally(() => detach(underway, own)),
    });
    return start(provider, { ...request, signal: own.signal }, ...rest).then(
      movable,
      (/** @type {unknown} */ error) => {
        detach(underway, own);
        throw error;
      },
    );
  };

  /**
   * The result's value says only that the work is a job now. The output so far is read with the job's own tool,
   * so that plugins which redact values see it there, and those which redact text see it here.
   * @param {Underway} underway
   * @param {ReturnType<typeof linkTo>} own
   * @param {string} jobId
   * @param {string} marker
   * @param {number} ranMs
   */
  #handOver(underway, own, jobId, marker, ranMs) {
    const [mount, { call }] = [this.#mount, underway];
    detach(underway, own);
    noteStart(call.agent, jobId, Date.now() - ranMs);
    underway.amend = async (result) => {
      const read = isCommand(call.exec) ? await readJob(mount, call.agent, jobId, () => true) : undefined;
      const afterOutput = (output = '') => asLines([output, marker.replace('{job}', jobId)]);
      call.movedText = afterOutput(textOf(read?.content));
      // If another plugin has blocked the read, its feedback stands for the output.
      const output = read?.isError ? textOf(read.content) : /** @type {{text?: string}} */ (read?.value)?.text;
      const content = [textBlock(afterOutput(output))];
      const additionalContexts = [...(result.additionalContexts ?? []), ...(read?.additionalContexts ?? [])];
      const moved = { ...result, content, value: { kind: 'background', jobId }, additionalContexts };
      // The host renders a result anew from its value, unless it is marked as the host's own.
      return mount.ctx.get('tools').markCanonical?.(call.exec, moved) ?? moved;
    };
    mount.send(call.agent.id, { moved: { job: jobId } });
  }
}

/**
 * A movable call is either a command or a subagent.
 * @param {Exec} exec
 */
const isCommand = (exec) => exec.arguments.command !== undefined;

/**
 * A deployment may have switched a tool's background form off.
 * @param {Mount['ctx']} ctx
 * @param {Exec | undefined} exec
 */
const allowsBackground = (ctx, exec) =>
  !exec || !!ctx.get('tools').get(exec.name, exec.agent)?.parameters?.properties?.run_in_background;

/**
 * A signal of the guard's own, which also aborts with the call's until `unlink` is called.
 * @param {AbortSignal} signal
 */
function linkTo(signal) {
  const own = new AbortController();
  const forward = () => own.abort(signal.reason);
  signal.addEventListener('abort', forward);
  return { signal: own.signal, abort: () => own.abort(), unlink: () => signal.removeEventListener('abort', forward) };
}

/**
 * The call has ended or been moved. It cannot be moved again, and aborting it no longer reaches its work.
 * @param {Underway} underway
 * @param {ReturnType<typeof linkTo>} own
 */
function detach(underway, own) {
  underway.move = undefined;
  own.unlink();
}
