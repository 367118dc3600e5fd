// What a reload, a resume or a branch must not forget: the mode that was set, and the wakes that were used.

import { allEvents, ownEvents } from '../compat/session-log.js';
import { sourceName } from '../messages.js';

/** @import { Agent, SessionEvent } from '../types.js' */

/** @param {readonly SessionEvent[]} events */
const commands = (events) =>
  events.filter(({ type, data }) => type === 'command/run' && data.name === 'wait-guard' && data.args);

/**
 * @param {Agent} agent
 * @param {(id: string) => Agent | undefined} find
 */
function pastCommands({ session }, find) {
  const { origin, parentSession, createdAt = 0 } = session.header;
  const own = () => commands(ownEvents(session) ?? []);
  // A subagent follows its parent's mode of today, whatever it has inherited.
  if (origin === 'subagent') return own();
  // A branch from an earlier message has not inherited the commands that came after it.
  const source = parentSession === undefined ? undefined : find(parentSession)?.session;
  const beforeBranching = commands(allEvents(source)).filter(({ time = 0 }) => time <= createdAt);
  return beforeBranching.length > 0 ? [...beforeBranching, ...own()] : commands(allEvents(session));
}

/**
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
export const past = (agent, find, personSources) => ({
  pastCommands: pastCommands(agent, find).map(({ data }) => String(data.args)),
  pastOpenings: pastOpenings(ownEvents(agent.session) ?? [], personSources),
});
