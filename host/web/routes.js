// What the status strip and the settings card may ask for, and which sessions the strip is showing.

import { cardNamespace } from '../compat/card-store.js';
import { openChannel } from './channel.js';
import { rememberSwitch } from './switches.js';

/** @import { Agent } from '../types.js' */
/** @import { Mount } from '../mount.js' */

/**
 * When a strip last asked about each session. Like the next two, it outlasts a reload of the plugin.
 * @type {WeakMap<Agent, number>}
 */
const glances = new WeakMap();
/** @type {WeakSet<Agent>} The sessions that a person last wrote to from a client without the strip. */
const drivenElsewhere = new WeakSet();
let hasServedStrip = false;

/**
 * A hidden page does not poll, and neither does one that has another session open. Its strip will still tell the
 * person when they come back, so a session counts as shown there until they write to it from somewhere else.
 * @param {Agent} agent
 */
export const isShownInStrip = (agent) => hasServedStrip && !drivenElsewhere.has(agent);

/**
 * @param {unknown} payload
 * @param {string[]} names the fields that it must have, each of them text, and no others
 * @returns {Record<string, string>}
 */
function fieldsOf(payload, ...names) {
  const fields = Object(payload);
  const isExact =
    Object.keys(fields).length === names.length && names.every((name) => typeof fields[name] === 'string');
  if (!isExact) throw new Error(`this route takes ${names.join(' and ') || 'nothing'}`);
  return fields;
}

/**
 * @param {Mount} mount
 * @param {unknown} connection
 */
export function serveStrip(mount, connection) {
  const { cardFields, labels, personSources, stripGoneMs } = mount.setup;
  const modes = Object.keys(labels.modes);
  mount.observe('agent/inbox/inserted', ({ agent, message }) => {
    // A subagent's first prompt only looks as if a person had written it.
    const isFromPerson = personSources.includes(message.source?.kind) && agent.session.header.origin !== 'subagent';
    if (isFromPerson && mount.clock.now() - (glances.get(agent) ?? -Infinity) > stripGoneMs) drivenElsewhere.add(agent);
  });
  /** @param {string} session */
  const find = (session) => /** @type {Agent | undefined} */ (mount.ctx.get('agents')?.get(session));
  /** @param {Agent} agent */
  const view = (agent) => {
    glances.set(agent, mount.clock.now());
    drivenElsewhere.delete(agent);
    const { strip } = mount.agents.guardian(agent).send(agent.id, { glance: {} });
    return strip && { ...strip, labels };
  };
  openChannel(connection, {
    view(payload) {
      const agent = find(fieldsOf(payload, 'session').session);
      hasServedStrip = true;
      return agent && view(agent);
    },
    mode(payload) {
      const { session, mode } = fieldsOf(payload, 'session', 'mode');
      if (!modes.includes(mode)) throw new Error(`the mode must be one of ${modes.join(', ')}`);
      const agent = find(session);
      if (!agent) throw new Error('no such session is open');
      mount.agents.guardian(agent).send(agent.id, { command: { input: mode } });
      rememberSwitch(mount, agent.id, mode);
      return view(agent);
    },
    card(payload) {
      fieldsOf(payload);
      return { fields: cardFields, labels, namespace: cardNamespace(mount), refusal: mount.cardRefusal };
    },
  });
}
