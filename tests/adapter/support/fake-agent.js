// An agent with the host's inbox and turn loop. Each step is one call of `think`, which gives true if the turn needs
// another, and throws if the request failed. A `think` that plays a whole reply ends with `return agent.reply(…)`.

/** A model request has failed for good, which ends the turn. */
export class RequestError extends Error {}

export class FakeAgent {
  status = 'idle';
  turns = 0;
  requests = 0;
  delivered = [];
  /** Filled only on a host that keeps logs. */
  events = [];
  /** The text of the latest reply that had any. */
  lastText;
  /** How the latest turn ended: `completed`, `blocked`, `max-tokens`, `error` or `aborted`. */
  lastEnd;
  think = async () => {};
  onTurnEnd = () => {};
  /** When `reply` made its latest call. */
  calledAt;
  /** Is given the result of each call that `reply` makes. */
  onResult = () => {};
  #abort = new AbortController();
  #step = 0;

  constructor(host, header) {
    this.host = host;
    this.id = host.id('agent');
    const log = host.isModern ? { ownEvents: () => this.events } : { events: this.events };
    this.session = { id: this.id, header: { version: host.isModern ? 4 : 0, ...header }, ...log };
    this.inbox = {
      nextStep: [],
      nextTurn: [],
      prepend: (_queue, message) => this.#insert('nextStep', message, 'unshift'),
      remove: (id) => {
        const queue = [this.inbox.nextStep, this.inbox.nextTurn].find((one) =>
          one.some((message) => message.id === id),
        );
        return !!queue?.splice(
          queue.findIndex((message) => message.id === id),
          1,
        );
      },
    };
  }

  get signal() {
    return this.#abort.signal;
  }

  log(type, data, more) {
    const event = { type, data, seq: this.events.length, ...more };
    if (this.host.keepsLogs) this.events.push(event);
    this.host.emit('session/event', this.session, event);
  }

  inject(message) {
    this.#insert('nextStep', message);
  }

  steer(message) {
    this.#insert('nextStep', message);
    this.#wake();
  }

  followup(message) {
    this.#insert('nextTurn', message);
    this.#wake();
  }

  cancel() {
    this.#abort.abort();
    if (this.status === 'idle') this.#abort = new AbortController();
  }

  /**
   * Logs a reply of the model's, and then runs its calls, each `{tool, args}`, one after the other.
   * Says whether the turn needs another step.
   */
  async reply({ text, calls = [] }, body = this.host.runTool) {
    const [turn, step] = [this.turns, this.#step];
    const content = [...(text ? [{ type: 'text', text }] : []), ...calls.map(() => ({ type: 'tool-call' }))];
    this.log('assistant/message', { turn, step, message: { content } });
    if (text) this.lastText = text;
    let isConcluded = false;
    for (const call of calls) {
      this.calledAt = Date.now();
      const result = await this.host.call(this, call.tool, call.args, { body, step });
      this.log('tool/result', { turn, step, message: { toolCallId: result.callId, content: result.content } });
      this.onResult(result, call);
      for (const context of result.additionalContexts) this.inject(context);
      isConcluded ||= result.concludesTurn === true;
    }
    return calls.length > 0 && !isConcluded;
  }

  #insert(queue, message, how = 'push') {
    if (this.host.isModern && message.source.kind === 'plugin') throw new Error('format 4 refuses the kind "plugin"');
    this.inbox[queue][how](message);
    this.host.emit('agent/inbox/inserted', { agent: this, message });
  }

  #setStatus(status) {
    this.status = status;
    this.host.emit('agent/status', { agent: this, status });
  }

  #wake() {
    if (this.status !== 'idle') return;
    this.#setStatus('running');
    void (async () => {
      while (await this.#turn());
      this.#abort = new AbortController();
      this.#setStatus('idle');
    })();
  }

  /** Says whether another turn follows. */
  async #turn() {
    const { inbox, signal } = this;
    const turn = ++this.turns;
    this.#step = 0;
    this.log('turn/start', { turn });
    const end = await this.#steps(turn).catch((error) => {
      if (signal.aborted) return 'aborted';
      if (error instanceof RequestError) return 'error';
      throw error;
    });
    this.lastEnd = end;
    this.log('turn/end', { turn, reason: { kind: end } });
    if (this.#step === 0 && end === 'completed') return false;
    this.onTurnEnd(signal.aborted);
    return ['completed', 'max-tokens'].includes(end) && inbox.nextStep.length + inbox.nextTurn.length > 0;
  }

  /** Gives the kind of the turn's end. */
  async #steps(turn) {
    const { host, inbox, signal } = this;
    /** Set once a step has left nothing to do. Only a new message then brings another step. */
    let end;
    do {
      const { kind, messages } = await this.#claim(turn);
      if (kind === 'reject') return 'blocked';
      if (messages.length === 0 && (end || this.#step === 0)) return end ?? 'completed';
      const step = ++this.#step;
      for (const message of messages) this.log('user/message', message);
      this.delivered.push(...messages);
      this.requests++;
      const outcome = await this.think(messages);
      // A turn that has once met the token limit ends with that reason, whatever follows.
      if (end !== 'max-tokens') end = outcome === 'max-tokens' ? outcome : outcome === true ? undefined : 'completed';
      this.log('step/end', { turn, step });
      signal.throwIfAborted();
      if (end && inbox.nextStep.length === 0) await host.serial('agent/turn-stopping', { agent: this, turn, signal });
      signal.throwIfAborted();
    } while (!end || inbox.nextStep.length > 0);
    return end;
  }

  /** Takes the next step's messages out of the inbox, and gives what the plugins have made of them. */
  async #claim(turn) {
    const { host, inbox, signal } = this;
    const messages = [...inbox.nextStep.splice(0), ...inbox.nextTurn.splice(0, this.#step === 0 ? 1 : 0)];
    for (const message of messages) host.emit('agent/inbox/claimed', { agent: this, message, turn });
    const payload = { agent: this, messages, turn, step: this.#step + 1, signal };
    const decision = await host.waterfall('agent/pre-step', [payload], async () => ({ kind: 'enter', messages }));
    signal.throwIfAborted();
    return decision;
  }
}
