// Makes a job of work that host 0.1 began in the foreground. It reads and ends like the host's own.

import { textOf } from '../messages.js';
import { asLines } from './unread-output.js';

/** @import { Agent, Exec } from '../types.js' */

/** @type {WeakMap<Agent, Map<string, number>>} When the work of each adopted job really began. */
const starts = new WeakMap();

/**
 * @param {Agent} agent
 * @param {string} id
 * @param {number} startedAt
 */
export const noteStart = (agent, id, startedAt) =>
  starts.set(agent, (starts.get(agent) ?? new Map()).set(id, startedAt));

/**
 * When a job's work began. For an adopted job, the host's `startedAt` is only the time at which it was moved.
 * @param {Agent} agent
 * @param {{id: string, startedAt: number}} job
 */
export const startOf = (agent, job) => starts.get(agent)?.get(job.id) ?? job.startedAt;

/**
 * Gives what a process has printed since the last read, followed by `notes`.
 * @param {any} streams the process's own readers, which do not consume; without them it is silent until it ends
 */
export function outputReader(streams) {
  const offsets = { stdout: 0, stderr: 0 };
  /** @type {any} */
  let final;
  /** @param {'stdout' | 'stderr'} name */
  const unread = (name) => {
    const whole = offsets[name] === 0 && final?.[name];
    const atEnd = whole ? { ...whole, lossy: whole.truncated } : { text: '' };
    const read = streams?.[name]?.readFrom(offsets[name]) ?? atEnd;
    offsets[name] = read.nextOffset ?? (final ? Infinity : 0);
    return read;
  };
  /** @param {string[]} notes */
  const read = (...notes) => {
    const [out, err] = [unread('stdout'), unread('stderr')];
    const files = [out.spillPath, err.spillPath].filter(Boolean).join(', ') || '(unavailable)';
    const loss = out.lossy || err.lossy ? `[some output was dropped from memory; full output: ${files}]` : '';
    return asLines([out.text, err.text && `[stderr]\n${err.text}`, loss, ...notes]);
  };
  return Object.assign(read, { end: (/** @type {unknown} */ result) => void (final = result) });
}

/**
 * @param {any} jobs
 * @param {Exec} exec
 * @param {Promise<any>} ended the shell's result
 * @param {ReturnType<typeof outputReader>} read
 * @param {() => void} cancel
 * @returns {string} the job's id
 */
export function adoptCommand(jobs, { name, agent, arguments: given }, ended, read, cancel) {
  /** @type {string[]} */
  const notes = [];
  /** @param {any} result */
  const outcome = (result) => {
    read.end(result);
    const { sandbox, timedOut, timeoutMs, aborted, signal, exitCode } = result;
    if (sandbox?.denied) notes.push(`[sandbox: file access denied under ${sandbox.mode} mode]`);
    if (timedOut) return { status: 'killed', detail: `timed out after ${timeoutMs}ms` };
    if (signal || aborted) return { status: 'killed', detail: signal ? `signal: ${signal}` : 'killed before exit' };
    return { status: 'completed', detail: `exit code: ${exitCode}` };
  };
  const run = () => ({ cancel, done: ended.then(outcome, failure), readOutput: () => read(...notes.splice(0)) });
  return jobs.start({ kind: name, label: given.command, owner: agent, run });
}

/**
 * @param {any} jobs
 * @param {Exec} exec
 * @param {any} child the subagent's run
 * @param {() => void} cancel
 * @returns {string} the job's id
 */
export function adoptSubagent(jobs, { agent, arguments: given }, child, cancel) {
  /** @param {any} result */
  const outcome = ({ stopReason, output, diagnostic }) => {
    const answer = { output: textOf(output?.filter((/** @type {any} */ block) => block.type === 'text')) };
    if (stopReason === 'completed') return { status: 'completed', ...answer };
    if (stopReason === 'aborted') return { status: 'killed', ...answer };
    return { status: 'failed', detail: [stopReason, diagnostic].filter(Boolean).join(': '), ...answer };
  };
  const run = () => ({ cancel, done: child.result.then(outcome, failure).finally(() => child.dispose()) });
  return jobs.start({ kind: 'subagent', label: given.description, owner: agent, run });
}

/** @param {unknown} error */
const failure = (error) => ({ status: 'failed', detail: String(error) });
