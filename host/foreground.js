// Lets a call that blocks end early, and keeps its work as a job.
//
// No host has an API for that, so this file wraps the service method that the tool's body waits on.
// It is the only one that does. A wrapper passes on every call that it was not told to expect.

import { adoptCommand, adoptSubagent, outputReader } from './adopted-jobs.js';
import { MAX_TIMER_MS } from './clock.js';
import { jobCaller } from './facts.js';
import { textBlock } from './messages.js';
import { ServiceWrappers } from './wrappers.js';

/** @import { Agent, Exec, ToolResult } from './types.js' */
/** @import { Mount } from './mount.js' */
/** @import { Wrapper } from './wrappers.js' */

/** @typedef {{id: string, agent: Agent, asksAtTimeout: boolean}} Movable */
/**
 * A movable call whose tool is at work.
 * @typedef {object} Underway
 * @property {Movable} call
 * @property {Exec} exec
 * @property {boolean} [isPreparing] its process has not started yet
 * @property {(marker: string, ranMs: number) => void} [move] set while a wrapper has its work
 * @property {(result: ToolResult) => ToolResult} [amend] set once it has moved
 */

export class Foreground {
  /** @type {Map<string, Underway>} */
  #underway = new Map();
  /** @type {WeakMap<Agent, string>} Each agent's last movable call, which can no longer be moved once it has ended. */
  #latest;
  /** @type {((process: any) => void) | undefined} Set while the shell starts a movable command. */
  #onSpawn;
  #wrappers;
  #mount;

  /** @param {Mount} mount */
  constructor(mount) {
    this.#mount = mount;
    this.#latest = mount.agents.table();
    this.#wrappers = new ServiceWrappers(mount);
  }

  /**
   * @param {Exec} exec
   * @param {Movable} call
   * @param {() => Promise<ToolResult>} next
   */
  async run(exec, call, next) {
    /** @type {Underway} */
    const underway = { call, exec };
    this.#mount.attempt('moving commands', () => this.#wrapFor(exec));
    this.#underway.set(call.id, underway);
    this.#latest.set(call.agent, call.id);
    try {
      const result = await next();
      const { amend } = underway;
      return (amend && !result.isError && this.#mount.attempt('moving commands', () => amend(result))) || result;
    } finally {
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
    if (!jobs || isOutOfReach || !ctx.get('tools').get('job_output', agent)) return false;
    if (commandsAreJobs(jobs)) return true;
    /** @type {{status: string, ownerSession?: string}[]} */
    const listed = jobs.list(jobCaller(jobs, agent));
    const active = listed.filter(({ status, ownerSession }) => ownerSession && /running|stopping/.test(status));
    return active.length < (jobs.maxConcurrentJobsPerOwner ?? Infinity) && allowsBackground(ctx, underway?.exec);
  }

  /** @param {{call: string, marker: string, ranMs: number}} action */
  move({ call, marker, ranMs }) {
    this.#underway.get(call)?.move?.(marker, ranMs);
  }

  /** A command that is running goes on as the host would have run it, and a moved one is the host's job. */
  close() {
    this.#wrappers.removeAll();
  }

  /**
   * Done at each call, since the host may have replaced a service.
   * @param {Exec} exec
   */
  #wrapFor(exec) {
    const jobs = this.#mount.ctx.get('jobs');
    if (!jobs || this.#mount.closed) return;
    const isCommand = exec.arguments.command !== undefined;
    if (commandsAreJobs(jobs)) {
      if (!isCommand) return;
      this.#wrappers.add('jobs', 'wait', this.#waitOnJob);
      this.#wrappers.add('shell', 'execute', this.#prepareCommand);
    } else if (isCommand) {
      this.#wrappers.add('shell', 'run', this.#runCommand);
      this.#wrappers.add('subprocess', 'spawn', this.#spawn);
    } else {
      this.#wrappers.add('subagents', 'start', this.#startSubagent);
    }
  }

  /**
   * The calls of one turn share a signal, so that alone does not tell them apart.
   * @param {AbortSignal | undefined} signal
   * @param {(underway: Underway) => boolean} isIts
   */
  #expected(signal, isIts) {
    if (!signal || signal.aborted) return undefined;
    for (const underway of this.#underway.values()) {
      if (underway.exec.signal === signal && !underway.move && !underway.amend && isIts(underway)) return underway;
    }
    return undefined;
  }

  /**
   * Host 0.2 promotes a command whose wait returns while it runs.
   * @type {Wrapper}
   */
  #waitOnJob = (wait, ...args) => {
    const [id, ms, caller, signal] = args;
    const underway = this.#expected(signal, ({ call }) => call.agent.id === caller);
    if (!underway) return wait(...args);
    const own = follow(signal);
    underway.move = (_marker, timeoutMs) => {
      underway.amend = (result) => {
        const value = /** @type {{kind?: string}} */ (result.value);
        return value?.kind === 'promoted' ? { ...result, value: { ...value, timeoutMs } } : result;
      };
      own.abort();
    };
    return wait(id, ms, caller, own.signal)
      .catch((/** @type {unknown} */ error) => {
        if (!underway.amend || signal.aborted) throw error;
        return this.#mount.ctx.get('jobs').get(id, caller);
      })
      .finally(() => letGo(underway, own));
  };

  /**
   * It kills one whose wait returns before its sandbox is ready.
   * @type {Wrapper}
   */
  #prepareCommand = (execute, spec, ...rest) => {
    const started = execute(spec, ...rest);
    for (const underway of this.#underway.values()) {
      if (underway.move || underway.exec.arguments.command !== spec?.command) continue;
      const done = () => (underway.isPreparing = false);
      underway.isPreparing = true;
      Promise.resolve(started).then(done, done);
    }
    return started;
  };

  /**
   * Host 0.1 kills a command through its signal and at its timeout, so both become ours.
   * @type {Wrapper}
   */
  #runCommand = (run, spec, ...rest) => {
    const underway = this.#expected(spec?.signal, ({ exec }) => exec.arguments.command === spec.command);
    if (!underway) return run(spec, ...rest);
    const mount = this.#mount;
    const { id, agent, asksAtTimeout } = underway.call;
    const { timeoutMs } = spec;
    const own = follow(spec.signal);
    /** @type {any} */
    let streams;
    /** @type {Promise<any>} */
    let running;
    this.#onSpawn = (process) => (streams = process?.collected);
    try {
      running = run({ ...spec, signal: own.signal, timeoutMs: asksAtTimeout ? MAX_TIMER_MS : timeoutMs }, ...rest);
    } finally {
      this.#onSpawn = undefined;
    }
    let timedOut = false;
    const atTimeout = () => {
      if (own.signal.aborted) return;
      mount.attempt('moving commands', () => mount.send(agent.id, { timedOut: { call: id } }));
      timedOut = !underway.amend;
      if (timedOut) own.abort();
    };
    const timer = asksAtTimeout ? setTimeout(atTimeout, timeoutMs) : undefined;
    const ended = running.then((result) => ({ ...result, timeoutMs, ...(timedOut && { timedOut, aborted: false }) }));
    return new Promise((resolve, reject) => {
      ended.then(resolve, reject);
      underway.move = (marker) => {
        if (own.signal.aborted) return;
        const read = outputReader(streams);
        const jobId = adoptCommand(mount.ctx.get('jobs'), underway.exec, ended, read, () => own.abort());
        const text = read(marker.replace('{job}', jobId));
        const [stdout, stderr] = [text, ''].map((words) => ({ text: words, truncated: false }));
        this.#handOver(underway, own, jobId);
        resolve({ exitCode: 0, signal: null, timedOut: false, aborted: false, timeoutMs, stdout, stderr });
      };
    }).finally(() => {
      clearTimeout(timer);
      letGo(underway, own);
    });
  };

  /** @type {Wrapper} */
  #spawn = (spawn, ...args) => {
    const process = spawn(...args);
    this.#onSpawn?.(process);
    return process;
  };

  /**
   * On host 0.1 a subagent's tool may wait for its answer.
   * @type {Wrapper}
   */
  #startSubagent = (start, provider, request, ...rest) => {
    const isIts = (/** @type {Underway} */ { exec }) => exec.arguments.prompt === request.prompt?.[0]?.text;
    const underway = this.#expected(request?.signal, isIts);
    if (!underway) return start(provider, request, ...rest);
    const own = follow(request.signal);
    // Taken, so that a twin call of the same step finds its own entry.
    underway.move = () => {};
    /** @param {any} run */
    const movable = (run) => ({
      id: run.id,
      dispose: () => (underway.amend ? undefined : run.dispose()),
      result: new Promise((resolve, reject) => {
        run.result.then(resolve, reject);
        underway.move = (marker) => {
          if (own.signal.aborted) return;
          const jobId = adoptSubagent(this.#mount.ctx.get('jobs'), underway.exec, run, () => own.abort());
          this.#handOver(underway, own, jobId);
          resolve({ stopReason: 'completed', output: [textBlock(marker.replace('{job}', jobId))] });
        };
      }).finally(() => letGo(underway, own)),
    });
    return start(provider, { ...request, signal: own.signal }, ...rest).then(
      movable,
      (/** @type {unknown} */ error) => {
        letGo(underway, own);
        throw error;
      },
    );
  };

  /**
   * The tool renders the text itself, so that other plugins can redact it. Its value would say
   * that the work has succeeded, and a new value is rendered anew unless it is marked as the host's.
   * @param {Underway} underway
   * @param {ReturnType<typeof follow>} own
   * @param {string} jobId
   */
  #handOver(underway, own, jobId) {
    letGo(underway, own);
    underway.amend = (result) =>
      this.#mount.ctx.get('tools').markCanonical?.(underway.exec, { ...result, value: { kind: 'background', jobId } });
  }
}

/**
 * From host 0.2 on, a foreground command is a job from its start, and is removed at its end.
 * @param {any} jobs
 */
const commandsAreJobs = (jobs) => typeof jobs.remove === 'function';

/**
 * A deployment may have switched a tool's background form off.
 * @param {Mount['ctx']} ctx
 * @param {Exec | undefined} exec
 */
const allowsBackground = (ctx, exec) =>
  !exec || !!ctx.get('tools').get(exec.name, exec.agent)?.parameters?.properties?.run_in_background;

/**
 * A signal that aborts with the call's, until `unfollow`.
 * @param {AbortSignal} signal
 */
function follow(signal) {
  const own = new AbortController();
  const forward = () => own.abort(signal.reason);
  signal.addEventListener('abort', forward);
  return { signal: own.signal, abort: () => own.abort(), unfollow: () => signal.removeEventListener('abort', forward) };
}

/**
 * @param {Underway} underway
 * @param {ReturnType<typeof follow>} own
 */
function letGo(underway, own) {
  underway.move = undefined;
  own.unfollow();
}
