// Steps into one model request of an agent: to answer it in the model's place, or to drop its reply.
// The host ends a turn cleanly only after a reply without calls, and keeps an empty one out of the conversation.

import { OUTERMOST } from './own-calls.js';

/** @import { Mount } from '../mount.js' */
/** @import { Agent } from '../types.js' */

/** @typedef {{type: string, block?: {type: string, text?: string}, reason?: {kind: string}}} Chunk */
/** @typedef {{sessionId?: string, purpose?: string, signal?: AbortSignal}} Request */
/** @typedef {() => AsyncIterable<Chunk>} Next */
/** @typedef {'announced' | 'failed' | 'retried' | 'given up'} Stage */

/** A client shows no token figure for a turn in which one reply has no usage. */
const NO_USAGE = { type: 'usage', usage: { inputTokens: 0, outputTokens: 0 } };

/**
 * @param {string} text
 * @param {Chunk[]} [replaced] the real reply, whose usage is kept
 */
async function* madeUp(text, replaced = []) {
  if (text) {
    yield { type: 'block-start', index: 0, blockType: 'text' };
    yield { type: 'text-delta', index: 0, text };
    yield { type: 'block-end', index: 0, block: { type: 'text', text } };
  }
  yield replaced.findLast(({ type }) => type === 'usage') ?? NO_USAGE;
  yield { type: 'finish', reason: { kind: 'stop' } };
}

/**
 * A reply is passed on only once it is whole, since half of one cannot be taken back.
 * @param {Next} next
 * @param {AbortSignal | undefined} signal
 */
async function wholeReply(next, signal) {
  /** @type {Chunk[]} */
  const chunks = [];
  let end;
  try {
    for await (const chunk of next()) chunks.push(chunk);
    end = chunks.findLast(({ type }) => type === 'finish')?.reason?.kind ?? 'stop';
  } catch {
    end = 'thrown';
  }
  signal?.throwIfAborted();
  const blocks = chunks.flatMap(({ block }) => block ?? []);
  const hasCalls = blocks.some(({ type }) => type === 'tool-call');
  const hasText = blocks.some(({ type, text }) => type === 'text' && text?.trim());
  return { chunks, end, hasCalls, hasText, failed: ['error', 'aborted', 'thrown'].includes(end) };
}

export class Requests {
  /** @type {Map<string, Stage>} The agents whose next request is not the host's business alone. */
  #awaited = new Map();
  #listens = false;
  #mount;

  /** @param {Mount} mount */
  constructor(mount) {
    this.#mount = mount;
  }

  /** @param {string} id */
  intercept(id) {
    this.#awaited.set(id, 'announced');
    if (this.#listens) return;
    this.#listens = true;
    const { ctx } = this.#mount;
    ctx.on('llm/stream', (request, next) => this.#stream(request, next), OUTERMOST);
    ctx.on('agent/request-error', ({ agent }, next) => this.#afterFailure(agent, next), OUTERMOST);
    ctx.on('agent/status', ({ agent, status }) => void (status === 'idle' && this.#awaited.delete(agent.id)));
  }

  /**
   * @param {Request} request
   * @param {Next} next
   */
  #stream({ sessionId = '', purpose, signal }, next) {
    const stage = this.#awaited.get(sessionId);
    // A title or a summary is asked for under the same session, and names its purpose.
    if (purpose || !stage) return next();
    this.#awaited.delete(sessionId);
    if (stage === 'given up') return this.#drop(sessionId, true, []);
    if (stage !== 'announced') return this.#screened(sessionId, false, next, signal);
    const orders = this.#mount.attempt('ending a turn', () => this.#mount.send(sessionId, { request: {} }));
    if (orders?.answer) return madeUp(orders.answer.text);
    if (orders?.fallback) return this.#orElse(orders.fallback.text, next, signal);
    return orders?.screen ? this.#screened(sessionId, orders.screen.needsCall, next, signal) : next();
  }

  /**
   * @param {string} fallback
   * @param {Next} next
   * @param {AbortSignal | undefined} signal
   */
  async *#orElse(fallback, next, signal) {
    const { chunks, failed, hasText, hasCalls } = await wholeReply(next, signal);
    yield* failed || !(hasText || hasCalls) ? madeUp(fallback, chunks) : chunks;
  }

  /**
   * @param {string} id
   * @param {boolean} needsCall
   * @param {Next} next
   * @param {AbortSignal | undefined} signal
   */
  async *#screened(id, needsCall, next, signal) {
    const { chunks, end, failed, hasCalls } = await wholeReply(next, signal);
    // The host may retry the request, or compact a conversation that has grown too long.
    if (end === 'error' && !needsCall) this.#awaited.set(id, 'failed');
    else if (failed || end === 'max-tokens') return yield* this.#drop(id, true, chunks);
    else if (needsCall && !hasCalls) return yield* this.#drop(id, false, chunks);
    yield* chunks;
  }

  /**
   * Where the host would fail the turn, it is asked to try once more, and that request is not made.
   * @param {Agent} agent
   * @param {() => Promise<{kind: string} | undefined>} next
   */
  async #afterFailure({ id }, next) {
    const theirs = await next();
    if (this.#awaited.get(id) !== 'failed' || this.#mount.closed) return theirs;
    this.#awaited.set(id, theirs?.kind === 'retry' ? 'retried' : 'given up');
    return { ...theirs, kind: 'retry' };
  }

  /**
   * @param {string} id
   * @param {boolean} failed
   * @param {Chunk[]} chunks
   */
  #drop(id, failed, chunks) {
    this.#mount.attempt('ending a turn', () => this.#mount.send(id, { dropped: { failed } }));
    return madeUp('', chunks);
  }
}
