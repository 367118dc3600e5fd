// Steps into one model request of an agent, to answer it in the model's place or to stand by in case it fails.
// The host ends a turn cleanly only after a successful call or a reply without calls, and a refusal must fail.

/** @import { Agent } from './types.js' */
/** @import { Mount } from './mount.js' */

/** @typedef {{type: string, text?: string, block?: {type: string, text?: string}, reason?: {kind: string}}} Chunk */
/** @typedef {{sessionId?: string, purpose?: string, signal?: AbortSignal}} Request */

const OUTERMOST = { prepend: true, global: true };

/**
 * The host keeps an empty reply out of the conversation.
 * @param {string} text
 */
async function* reply(text) {
  if (text) {
    yield { type: 'block-start', index: 0, blockType: 'text' };
    yield { type: 'text-delta', index: 0, text };
    yield { type: 'block-end', index: 0, block: { type: 'text', text } };
  }
  yield { type: 'finish', reason: { kind: 'stop' } };
}

export class Requests {
  /** @type {Map<string, {withoutTools: boolean}>} The agents whose next request the core wants to hear of. */
  #awaited = new Map();
  /** @type {(() => void)[]} Listeners exist only while a request is awaited, so no other pays for them. */
  #withdrawals = [];
  #mount;

  /** @param {Mount} mount */
  constructor(mount) {
    this.#mount = mount;
  }

  /**
   * @param {string} id
   * @param {boolean} withoutTools
   */
  intercept(id, withoutTools) {
    this.#awaited.set(id, { withoutTools });
    if (this.#withdrawals.length > 0) return;
    const { ctx } = this.#mount;
    /** @type {(payload: {agent: Agent, status: string}) => void} */
    const onStatus = ({ agent, status }) => void (status === 'idle' && this.#forget(agent.id));
    this.#withdrawals = [
      ctx.on('llm/stream', (request, next) => this.#stream(request, next), OUTERMOST),
      ctx.on('system-prompt/assemble', (_assembly, context, next) => this.#assemble(context?.agent, next), OUTERMOST),
      ctx.on('agent/status', onStatus),
    ];
  }

  /** @param {string} id */
  #forget(id) {
    if (!this.#awaited.delete(id) || this.#awaited.size > 0) return;
    for (const withdraw of this.#withdrawals.splice(0)) withdraw();
  }

  /**
   * @param {Agent | undefined} agent
   * @param {() => Promise<object>} next
   */
  async #assemble(agent, next) {
    const assembly = await next();
    return agent && this.#awaited.get(agent.id)?.withoutTools ? { ...assembly, tools: [] } : assembly;
  }

  /**
   * @param {Request} request
   * @param {() => AsyncIterable<Chunk>} next
   */
  #stream({ sessionId = '', purpose, signal }, next) {
    // A title or a summary is asked for under the same session, and names its purpose.
    if (purpose || !this.#awaited.has(sessionId)) return next();
    this.#forget(sessionId);
    const mount = this.#mount;
    for (const action of mount.attempt('ending a turn', () => mount.send(sessionId, { request: {} })) ?? []) {
      if (action.do === 'answer') return reply(action.text);
      if (action.do === 'fallback') return this.#orElse(next, action.text, signal);
    }
    return next();
  }

  /**
   * The reply is passed on only once it is whole, since half of one cannot be taken back.
   * @param {() => AsyncIterable<Chunk>} next
   * @param {string} fallback
   * @param {AbortSignal | undefined} signal
   */
  async *#orElse(next, fallback, signal) {
    /** @type {Chunk[]} */
    let chunks = [];
    try {
      for await (const chunk of next()) chunks.push(chunk);
    } catch {
      chunks = [];
    }
    signal?.throwIfAborted();
    const said = chunks.map(({ block }) => (block?.type === 'text' ? block.text : '')).join('');
    const hasCalls = chunks.some(({ block }) => block?.type === 'tool-call');
    const end = chunks.findLast(({ type }) => type === 'finish')?.reason?.kind;
    if (end === 'error' || end === 'aborted' || !(said.trim() || hasCalls)) return yield* reply(fallback);
    yield* chunks;
  }
}
