// Reads from a session's log what the core needs after a reload, a restart or a branch: the modes that were chosen,
// the messages that opened turns, and the work that was under way.

import { allEvents, eventsBeforeResume, ownEvents, toolResultOf } from '../compat/session-log.js';
import { sourceName, textOf } from '../messages.js';
import { switchesOf } from '../web/storage.js';
import { boundedArguments } from './arguments.js';

/** @import { Agent, SessionEvent } from '../types.js' */

/**
 * The uses of `/wait-guard` in these events of a session's log, and the modes that were switched from its strip.
 * @param {string} session
 * @param {readonly SessionEvent[]} events
 * @param {boolean} isInherited
 */
function modeChangesIn(session, events, isInherited) {
  const typed = events
    .filter(({ type, data }) => type === 'command/run' && data.name === 'wait-guard' && data.args)
    .map(({ data, time = 0 }) => ({ input: String(data.args), time }));
  return [...typed, ...switchesOf(session)].map(({ input, time }) => ({ input, time, isInherited }));
}

/**
 * @param {Agent} agent
 * @param {(id: string) => Agent | undefined} find
 */
function modeChanges({ id, session }, find) {
  const { parentSession } = session.header;
  const own = modeChangesIn(id, ownEvents(session) ?? [], false);
  if (parentSession === undefined) return own;
  // A branch from an earlier message has no copy of the commands after it, so the source session's own log is
  // read if that session is open.
  return [...modeChangesIn(parentSession, allEvents(find(parentSession)?.session ?? session), true), ...own];
}

/**
 * For each turn since the person last wrote, the sources of the messages that it began with.
 * @param {readonly SessionEvent[]} events
 * @param {string[]} personSources
 */
function pastOpenings(events, personSources) {
  /** @type {string[][]} */
  const openings = [];
  /** @type {string[] | undefined} */
  let opening;
  for (const { type, data } of events) {
    if (type === 'turn/start') openings.push((opening = []));
    else if (type === 'step/end') opening = undefined;
    else if (type === 'user/message' && personSources.includes(data.source?.kind)) openings.length = 0;
    else if (type === 'user/message') opening?.push(sourceName(data.source));
  }
  return openings;
}

/**
 * @param {Agent} agent
 * @param {(id: string) => Agent | undefined} find gives a live agent
 * @param {string[]} personSources
 */
export const pastOf = (agent, find, personSources) => ({
  modeChanges: modeChanges(agent, find),
  createdAt: agent.session.header.createdAt ?? 0,
  pastOpenings: pastOpenings(ownEvents(agent.session) ?? [], personSources),
});

/**
 * For a session that has just been opened again, the results, messages, notes and changes of goal that its log has
 * from the last time that it was open.
 * @param {Agent} agent
 * @param {number} maxChars of each text, and of a call's arguments
 * @returns {import('../protocol.js').Past[] | undefined}
 */
export function entriesBeforeResume({ session }, maxChars) {
  const events = eventsBeforeResume(session);
  if (!events) return undefined;
  const lastTurn = events.findLastIndex(({ type }) => type === 'turn/start');
  const opened = events.findLastIndex(({ type }, at) => type === 'session/end-seed' && at < lastTurn);
  /** @type {Map<string, {name: string, arguments: unknown}>} */
  const calls = new Map();
  /** The plugin shows a note by running its own command with no arguments. */
  const notes = new Set();
  /** @type {(content: any, call?: {name: string, arguments: unknown}) => import('../protocol.js').Past[]} */
  const entry = (content, call) => {
    const whole = textOf(content);
    const text = whole.length > maxChars ? `${whole.slice(0, maxChars / 2)}\n${whole.slice(-maxChars / 2)}` : whole;
    return [
      { text, call: call && { id: '', tool: call.name, arguments: boundedArguments(call.arguments, 8 * maxChars) } },
    ];
  };
  return events.slice(opened + 1).flatMap(({ type, data }) => {
    if (type === 'tool/call') calls.set(data.callId, { name: data.name, arguments: parsed(data.arguments) });
    if (type === 'tool/result') return entry(toolResultOf(data).content, calls.get(toolResultOf(data).toolCallId));
    if (/^tool\/\w+-dispatch$/.test(type)) return entry(data.content, data);
    if (type === 'goal/change') return [{ text: '', goalPhase: data.goal?.phase ?? 'cleared' }];
    if (type === 'command/run' && data.name === 'wait-guard' && !data.args) notes.add(data.commandId);
    if (type === 'command/done' && notes.has(data.commandId)) return [{ text: data.text ?? '', isShown: true }];
    if (type !== 'user/message') return [];
    const source = sourceName(data.source);
    const message = { id: String(data.id), source, sender: data.source?.senderSessionId, nextTurn: false, text: '' };
    return [{ ...entry(data.content)[0], message }];
  });
}

/** @param {string} json what a model wrote */
function parsed(json) {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}
