// An agent with the host's inbox and turn loop. Each model request is one call of `think`, which gives
// true if it called a tool.

export class FakeAgent {
  status = 'idle';
  turns = 0;
  requests = 0;
  delivered = [];
  /** Filled only on a host that keeps logs. */
  events = [];
  think = async () => {};
  onTurnEnd = () => {};
  #abort = new AbortController();

  constructor(host, header) {
    this.host = host;
    this.id = host.id('agent');
    const log = host.isModern ? { ownEvents: () => this.events } : { events: this.events };
    this.session = { id: this.id, header: { version: host.isModern ? 4 : 0, ...header }, ...log };
    this.inbox = {
      nextStep: [],
      nextTurn: [],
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
  }

  #insert(queue, message) {
    if (this.host.isModern && message.source.kind === 'plugin') throw new Error('format 4 refuses the kind "plugin"');
    this.inbox[queue].push(message);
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
    const { host, inbox, signal } = this;
    const turn = ++this.turns;
    let hasCalled = false;
    for (let step = 1; step === 1 || ((hasCalled || inbox.nextStep.length > 0) && !signal.aborted); step++) {
      const claimed = [...inbox.nextStep.splice(0), ...inbox.nextTurn.splice(0, step === 1 ? 1 : 0)];
      for (const message of claimed) host.emit('agent/inbox/claimed', { agent: this, message, turn });
      const payload = { agent: this, messages: claimed, turn, step, signal };
      const { messages } = await host.waterfall('agent/pre-step', [payload], async () => ({ messages: claimed }));
      if (messages.length === 0 && !hasCalled) return this.log('turn/end', { reason: { kind: 'completed' } });
      for (const message of messages) this.log('user/message', message);
      this.delivered.push(...messages);
      this.requests++;
      hasCalled = (await this.think(messages)) === true;
      if (!hasCalled && inbox.nextStep.length === 0 && !signal.aborted)
        await host.serial('agent/turn-stopping', { agent: this, turn, signal });
    }
    this.log('turn/end', { reason: { kind: signal.aborted ? 'aborted' : 'completed' } });
    this.onTurnEnd(signal.aborted);
    return !signal.aborted && inbox.nextTurn.length > 0;
  }
}
