// Plugins that share the host with the guard. Each takes a fake host, and stays when the guard is unloaded.

import { blocks, textOf } from './fake-tools.js';

export const SECRET = /key=sk-\d{4}/g;
export const BLOCKED = 'Blocked: this output is confidential.';
export const CORRECTION = 'Your answer lacks a sign-off. Give it again with one.';
export const NOTE = 'Mind the style guide.';

const mask = (text) => text.replace(SECRET, 'key=[redacted]');

export const OTHER_PLUGINS = {
  /** It knows only a whole secret. */
  'redacts text': (host) =>
    host.plugIn('tools/post-execute', async (_exec, result, next) => {
      const theirs = await next();
      const text = textOf(theirs.content ?? result.content);
      return theirs.kind === 'block' || mask(text) === text ? theirs : { ...theirs, content: blocks(mask(text)) };
    }),

  'redacts values': (host) =>
    host.plugIn('tools/post-execute', async (_exec, result, next) => {
      const [theirs, json] = [await next(), JSON.stringify(result.value ?? '')];
      return theirs.kind === 'block' || mask(json) === json ? theirs : { ...theirs, value: JSON.parse(mask(json)) };
    }),

  blocks: (host) =>
    host.plugIn('tools/post-execute', async (_exec, result, next) =>
      textOf(result.content).includes('CONFIDENTIAL') ? { kind: 'block', feedback: blocks(BLOCKED) } : next(),
    ),

  /** It asks an agent once, when a turn would end and `needsCorrection` holds for that agent. */
  corrects(host, { needsCorrection = () => true } = {}) {
    const asked = new WeakSet();
    host.plugIn('agent/turn-stopping', ({ agent }) => {
      if (asked.has(agent) || !needsCorrection(agent)) return;
      asked.add(agent);
      agent.inject(host.message({ kind: 'reviewer' }, CORRECTION));
    });
  },

  /** It has a message for each agent, which goes with the first successful result of `job_output`. */
  injects(host, { onInjected = () => {} } = {}) {
    const told = new WeakSet();
    host.plugIn('tools/post-execute', async ({ name, agent }, { isError }, next) => {
      const theirs = await next();
      if (name !== 'job_output' || isError || told.has(agent)) return theirs;
      told.add(agent);
      const note = host.message({ kind: 'style' }, NOTE);
      onInjected(agent, note);
      return { ...theirs, additionalContexts: [...(theirs.additionalContexts ?? []), note] };
    });
  },

  /** The Auto permission preset denies a call that the session's log has not announced, such as a plugin's own. */
  'denies own calls'(host) {
    const announced = new Set();
    host.plugIn('session/event', (_session, { type, data }) => type === 'tool/call' && announced.add(data.callId));
    host.plugIn('tools/pre-execute', async ({ callId, parent }, next) =>
      parent || announced.delete(callId) ? next() : { kind: 'deny', reason: 'This call has no record to review.' },
    );
  },
};
