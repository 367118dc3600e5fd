// Keeps a job's output readable when the guard has read it and has not given it to the model.
//
// Reading a job consumes its output, and no host can take any back. So this file wraps `jobs.read`, and puts what was
// kept in front of the next read. The text is kept as the job printed it, so other plugins still get to redact it.

import { unproxied } from './registry.js';
import { wrap } from './wrappers.js';

/** @import { Agent } from '../types.js' */
/** @import { Mount } from '../mount.js' */

/** @typedef {{channel?: string, text: string}} Chunk */
/** @typedef {{chunks: Chunk[], lossy?: boolean, result?: string, isLast?: boolean}} Output */
/**
 * @typedef {object} Entry
 * @property {Agent} agent
 * @property {boolean} isFollowed the read that comes next is one that the guard has brought about
 * @property {Output} [unread] what that read, or a later one, is to begin with
 * @property {Output} [given] what the followed read gave
 */

/**
 * @typedef {object} Store
 * @property {any} jobs the host's service
 * @property {Map<string, Entry>} entries by the id of the job
 * @property {(() => void) | undefined} unwrap
 */

/**
 * A job service has a store, and its `read` is wrapped, only while there are entries. The store outlasts the plugin,
 * since unloading must lose no output.
 * @type {WeakMap<object, Store>}
 */
const stores = new WeakMap();
/** @type {any} The prototype of host 0.1's output streams, once a process has shown it. */
let streamPrototype;

const STDERR_HEADING = /^\[stderr\]\n/m;
/** The host ends a read with a remark in brackets if it has dropped output. That is no unfinished line. */
const HOSTS_REMARK = /^\[(some output|sandbox).*\]$/;

/** @param {string} text */
const endOfLastLine = (text) => Math.max(text.lastIndexOf('\n'), text.lastIndexOf('\r')) + 1;

/**
 * Joins texts so that each begins on a line of its own.
 * @param {string[]} parts
 */
export const asLines = (parts) =>
  parts.filter(Boolean).reduce((text, part) => `${text}${text && !text.endsWith('\n') ? '\n' : ''}${part}`, '');

/** @type {(chunks: Chunk[], channel: string | undefined) => string} */
const textIn = (chunks, channel) => chunks.flatMap((chunk) => (chunk.channel === channel ? chunk.text : [])).join('');

/**
 * Until `end` is called, reads of this job leave out an unfinished last line while it runs, because a plugin that
 * redacts would not recognise half of a secret.
 * @param {Mount} mount
 * @param {Agent} agent
 * @param {string} job
 */
export function followReads({ ctx }, agent, job) {
  const store = storeOf(ctx.get('jobs'));
  const entry = store.entries.get(job) ?? { agent, isFollowed: true };
  store.entries.set(job, Object.assign(entry, { isFollowed: true }));
  return {
    /** @param {boolean} [putsBack] makes what was read readable again */
    end(putsBack) {
      if (putsBack && entry.given) entry.unread = joined(entry.given, entry.unread);
      Object.assign(entry, { isFollowed: false, given: undefined });
      prune(store);
    },
  };
}

/**
 * @param {Mount} mount
 * @param {Agent} agent one that has been disposed
 */
export function forgetOutput({ ctx }, agent) {
  const store = stores.get(unproxied(ctx.get('jobs')));
  if (store) prune(store, agent);
}

/** @param {any} process one that host 0.1 has just spawned */
export function noteStreams(process) {
  if (process?.collected?.stdout) streamPrototype ??= Object.getPrototypeOf(process.collected.stdout);
}

/** @param {any} jobs */
function storeOf(jobs) {
  const service = unproxied(jobs);
  /** @type {Store} */
  const store = stores.get(service) ?? {
    jobs: service,
    entries: new Map(),
    unwrap: wrap(service, 'read', (read, ...args) => readWithUnread(store, () => read(...args), args[0], args[1])),
  };
  stores.set(service, store);
  return store;
}

/**
 * Removes the entries that have nothing left to keep, and those of a disposed agent.
 * @type {(store: Store, disposed?: Agent) => void}
 */
function prune({ jobs, entries, unwrap }, disposed) {
  for (const [job, { agent, isFollowed, unread }] of entries) {
    const isNeeded = agent !== disposed && (isFollowed || unread);
    // The last entry takes the store and the wrapper with it.
    if (isNeeded || !entries.delete(job) || entries.size > 0) continue;
    stores.delete(jobs);
    unwrap?.();
  }
}

/** @type {(first: Output | undefined, second: Output | undefined) => Output} */
function joined(first = { chunks: [] }, second = { chunks: [] }) {
  // Nothing follows a finished job's output. Host 0.1 repeats a subagent's answer at each read.
  if (first.isLast) return first;
  return { ...second, chunks: [...first.chunks, ...second.chunks], lossy: first.lossy || second.lossy };
}

/**
 * Stands in for `jobs.read`, and puts the output that was kept in front of what the host gives. Host 0.2 gives chunks,
 * and host 0.1 one text in which a heading comes before stderr. The result has the same form as the host's.
 * @type {(store: Store, read: () => any, job: string, caller: unknown) => unknown}
 */
function readWithUnread(store, read, job, caller) {
  const entry = store.entries.get(job);
  if (!entry) return read();
  const { status } = store.jobs.get(job, caller);
  const holdsBack = entry.isFollowed && status === 'running';
  const restore = holdsBack ? wrap(streamPrototype, 'readFrom', readWholeLines) : undefined;
  let fromHost;
  try {
    fromHost = read();
  } finally {
    restore?.();
  }
  const [stdout, ...stderr] = fromHost.text?.split(STDERR_HEADING) ?? [];
  const chunks = fromHost.chunks ?? [{ text: stdout }, { channel: 'stderr', text: stderr.join('[stderr]\n') }];
  const isLast = status !== 'running' && status !== 'stopping';
  const all = joined(entry.unread, { chunks, lossy: fromHost.lossy, result: fromHost.result, isLast });
  [entry.given, entry.unread] = holdsBack ? splitUnfinished(all) : [all, undefined];
  const { chunks: given, lossy, result } = entry.given;
  prune(store);
  if (fromHost.chunks) return { ...fromHost, chunks: given, lossy, result };
  const errors = textIn(given, 'stderr');
  return { ...fromHost, text: asLines([textIn(given, undefined), errors && `[stderr]\n${errors}`]) };
}

/**
 * @param {Output} output
 * @returns {[Output, Output | undefined]} its whole lines, and the unfinished last line of each stream that has one
 */
function splitUnfinished(output) {
  const whole = output.chunks.map((chunk) => ({ ...chunk }));
  /** @type {Chunk[]} */
  const unfinished = [];
  /** @type {Set<string | undefined>} */
  const finishedStreams = new Set();
  for (const chunk of whole.toReversed()) {
    if (finishedStreams.has(chunk.channel)) continue;
    const end = endOfLastLine(chunk.text);
    const rest = chunk.text.slice(end);
    if (end > 0) finishedStreams.add(chunk.channel);
    if (!rest || HOSTS_REMARK.test(rest)) continue;
    unfinished.unshift({ channel: chunk.channel, text: rest });
    chunk.text = chunk.text.slice(0, end);
  }
  return [{ ...output, chunks: whole }, unfinished.length > 0 ? { chunks: unfinished } : undefined];
}

/**
 * Host 0.1 joins a job's two streams with a line break, which hides whether the last line of the first was finished.
 * So that line is left in its stream.
 * @type {import('./wrappers.js').Wrapper}
 */
function readWholeLines(readFrom, offset) {
  const all = readFrom(offset);
  // Offsets count bytes, which the decoded text does not tell, so the start of that line is searched for.
  let [low, high] = [offset, all.nextOffset];
  while (low < high) {
    const middle = Math.floor((low + high) / 2);
    if (endOfLastLine(readFrom(middle).text) > 0) low = middle + 1;
    else high = middle;
  }
  return { ...all, text: all.text.slice(0, endOfLastLine(all.text)), nextOffset: low };
}
