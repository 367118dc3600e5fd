// A test's view of one session in the real host.

import { setTimeout as sleep } from 'node:timers/promises';

const textOf = (content) => content.map((block) => block.text).join('');

export class Session {
  events = [];
  status = 'idle';

  constructor(host, id) {
    this.host = host;
    this.id = id;
  }

  #data(type) {
    return this.events.filter((event) => event.type === type).map((event) => event.data);
  }

  get requests() {
    return this.script.requests;
  }

  /** The model's calls that have ended, with how long each took. */
  get results() {
    const started = new Map(this.events.filter(({ type }) => type === 'tool/call').map((e) => [e.data.callId, e]));
    return this.events
      .filter(({ type }) => type === 'tool/result')
      .map(({ time, data }) => {
        const { toolCallId, content, isError } = data.message.toolCallId ? data.message : data.message.content[0];
        const call = started.get(toolCallId);
        return { id: toolCallId, tool: call.data.name, text: textOf(content), isError, ms: time - call.time };
      });
  }

  get refusals() {
    return this.results.filter(({ text }) => /\[wait-guard\] (Wait refused|Refused)/.test(text));
  }

  get calls() {
    return this.#data('tool/call');
  }

  get nestedCalls() {
    return [...this.#data('tool/code-dispatch'), ...this.#data('tool/ptc-dispatch')];
  }

  /** The messages that reached the model. */
  get messages() {
    return this.#data('user/message').map((message) => ({ ...message, text: textOf(message.content) }));
  }

  messagesFrom(source) {
    return this.messages.filter((message) => (message.source.plugin ?? message.source.kind) === source);
  }

  /** What the model said, or the guard in its place. */
  get answers() {
    const said = ({ message }) => textOf(message.content.filter(({ type }) => type === 'text'));
    return this.#data('assistant/message').map(said).filter(Boolean);
  }

  /** How each turn ended. */
  get turnEnds() {
    return this.#data('turn/end').map(({ reason }) => reason.kind);
  }

  get stepsEnded() {
    return this.#data('step/end').length;
  }

  /** What commands showed the person. */
  get shown() {
    return this.#data('command/done').map(({ text }) => text);
  }

  followup(text, source) {
    return this.host.rpc('send', this.id, 'followup', text, ...(source ? [source] : []));
  }

  steer(text) {
    return this.host.rpc('send', this.id, 'steer', text);
  }

  stop() {
    return this.host.rpc('stop', this.id);
  }

  command(line) {
    return this.host.rpc('command', this.id, line);
  }

  state() {
    return this.host.rpc('state', this.id);
  }

  async until(condition) {
    await this.host.until(
      () => condition(this),
      () => `${condition}\n${this.#transcript()}`,
    );
    return this;
  }

  /** Waits until the status matches. Each look at it is logged, so it looks less often than `until` does. */
  showing(pattern) {
    return this.until(async () => pattern.test((await this.command('/wait-guard')).text) || sleep(200, false));
  }

  held() {
    return this.showing(/Turn held/);
  }

  /** Waits until this many turns have ended and the agent is idle. */
  ended(turns = 1) {
    return this.until(() => this.turnEnds.length >= turns && this.status === 'idle');
  }

  #transcript() {
    return this.events
      .filter(({ type }, at) => !type.startsWith('command/') || at === this.events.length - 1)
      .slice(-12)
      .map(({ type, data }) => `${type} ${JSON.stringify(data).slice(0, 240)}`)
      .join('\n');
  }
}
