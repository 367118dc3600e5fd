// Intercepts one model request of an agent: to answer it in the model's place, or to drop its reply.
// The core chooses the request, and what is done with it. The host ends a turn cleanly only after a reply without
// calls, and keeps an empty one out of the conversation.

import { OUTERMOST } from './own-calls.js';

/** @import { Mount } from '../mount.js' */

/** @typedef {{type: string, block?: {type: string, text?: string}, reason?: {kind: string}}} Chunk */
/** @typedef {{sessionId?: string, purpose?: string, signal?: AbortSignal}} Request */
/** @typedef {() => AsyncIterable<Chunk>} Next */

/** A client shows no token figure for a turn in which one reply has no usage. */
const NO_USAGE = { type: 'usage', usage: { inputTokens: 0, outputTokens: 0 } };

/**
 * The stream of a reply that no model gave.
 * @param {string} text
 * @param {Chunk[]} [replaced] the real reply, whose usage is kept
 */
async function* syntheticReply(text, replaced = []) {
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
    end = chunks.findLast(({ type }) => type === 'finish')?.reason?.kind;
  } catch {
    end = 'error';
  }
  signal?.throwIfAborted();
  const blocks = chunks.flatMap(({ block }) => block ?? []);
  const hasCalls = blocks.some(({ type }) => type === 'tool-call');
  const hasText = blocks.some(({ type, text }) => type === 'text' && text?.trim());
  return { chunks, hasCalls, hasText, failed: end === 'error' || end === 'aborted', isCutOff: end === 'max-tokens' };
}

export class Requests {
  /** @type {Set<string>} The agents whose next request the core wants to hear of. */
  #intercepted = new Set();
  #mount;

  /** @param {Mount} mount */
  constructor(mount) {
    this.#mount = mount;
  }

  /** @param {string} id */
  intercept(id) {
    this.#intercepted.add(id);
    const mount = this.#mount;
    mount.listenLazily('llm/stream', (request, next) => this.#stream(request, next), OUTERMOST);
    mount.listenLazily('agent/status', ({ agent, status }) => {
      if (status === 'idle') this.#intercepted.delete(agent.id);
    });
  }

  /**
   * @param {Request} request
   * @param {Next} next
   */
  #stream({ sessionId: id = '', purpose, signal }, next) {
    // A title or a summary is asked for under the same session, and names its purpose.
    if (purpose || !this.#intercepted.delete(id)) return next();
    const orders = this.#mount.attempt('ending a turn', () => this.#mount.send(id, { request: {} }));
    if (orders?.answer) return syntheticReply(orders.answer.text);
    if (orders?.fallback) return withFallback(orders.fallback.text, next, signal);
    return orders?.screen ? this.#screened(id, orders.screen.needsCall, next, signal) : next();
  }

  /**
   * Carries out `screen`: gives the model's reply, or an empty one if it failed or lacks the call that it needs.
   * @param {string} id
   * @param {boolean} needsCall
   * @param {Next} next
   * @param {AbortSignal | undefined} signal
   */
  async *#screened(id, needsCall, next, signal) {
    const reply = await wholeReply(next, signal);
    const failed = reply.failed || reply.isCutOff;
    if (!failed && (reply.hasCalls || !needsCall)) return yield* reply.chunks;
    this.#mount.attempt('ending a turn', () => this.#mount.send(id, { dropped: { failed } }));
    yield* syntheticReply('', reply.chunks);
  }
}

/**
 * Carries out `fallback`: gives the model's reply, or this text if the request failed or the reply is empty.
 * @param {string} fallback
 * @param {Next} next
 * @param {AbortSignal | undefined} signal
 */
async function* withFallback(fallback, next, signal) {
  const { chunks, failed, hasText, hasCalls } = await wholeReply(next, signal);
  yield* failed || !(hasText || hasCalls) ? syntheticReply(fallback, chunks) : chunks;
}
