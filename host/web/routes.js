// What the status strip and the settings card may ask for.

import { saveCardValues } from './card-values.js';
import { openChannel } from './channel.js';
import { storeSwitch } from './storage.js';

/** @import { Agent } from '../types.js' */
/** @import { Mount } from '../mount.js' */

/** @type {WeakMap<Agent, string>} The language of the page that last asked about each session. */
export const clientLanguages = new WeakMap();

/**
 * Checks a route's payload. Any payload may also name the page's `language`.
 * @param {unknown} payload
 * @param {Record<string, 'string' | 'object'>} types the fields that it must have, and no others
 * @returns {Record<string, any> & {language: string}}
 */
function fieldsOf(payload, types) {
  const { language = '', ...fields } = Object(payload);
  const names = Object.keys(types);
  const hasEach = names.every((name) => typeof fields[name] === types[name]);
  if (!hasEach || Object.keys(fields).length !== names.length || typeof language !== 'string')
    throw new Error(`this route takes ${names.join(' and ') || 'nothing'}`);
  return { ...fields, language };
}

/**
 * @param {Mount} mount
 * @param {unknown} connection
 */
export function serveClient(mount, connection) {
  /** @type {(session: string) => Agent | undefined} */
  const find = (session) => mount.ctx.get('agents')?.get(session);
  /** @param {string} session */
  const mustFind = (session) => {
    const agent = find(session);
    if (!agent) throw new Error('no such session is open');
    return agent;
  };
  /** @type {(session: string, language: string) => unknown} */
  const view = (session, language) => {
    const agent = find(session);
    if (agent) clientLanguages.set(agent, language);
    // Even a session that is not open yet tells the core that this host's client has a strip.
    return (agent ? mount.agents.guardian(agent) : mount).send(session, { glance: {} }).strip;
  };

  openChannel(connection, 'wait-guard', 'trusted-host', {
    view(payload) {
      const { session, language } = fieldsOf(payload, { session: 'string' });
      return view(session, language);
    },
    async mode(payload) {
      const { session, mode, language } = fieldsOf(payload, { session: 'string', mode: 'string' });
      const { modes } = mount.setup;
      if (!modes.includes(mode)) throw new Error(`the mode must be one of ${modes.join(', ')}`);
      const agent = mustFind(session);
      // The person must always be able to switch the guard off, so a failure to store does not undo the switch.
      mount.agents.guardian(agent).send(agent.id, { command: { input: mode } });
      const storeFailure = await storeSwitch(mount, agent.id, mode).catch((error) => String(error.message));
      return { ...Object(view(session, language)), storeFailure };
    },
    stop(payload) {
      const { session, job, language } = fieldsOf(payload, { session: 'string', job: 'string' });
      const agent = mustFind(session);
      const { reply } = mount.agents.guardian(agent).send(agent.id, { stopJob: { job } });
      if (!reply?.ok) throw new Error(reply?.text);
      return view(session, language);
    },
  });

  /** @param {string} language */
  const card = (language) => JSON.parse(mount.guard.card(language));
  // On host rc.8, only a browser on the same machine may change the host's settings. The card has the same limit.
  openChannel(connection, 'wait-guard-card', 'loopback', {
    view: (payload) => card(fieldsOf(payload, {}).language),
    async save(payload) {
      const { edits, language } = fieldsOf(payload, { edits: 'object' });
      const refusal = await saveCardValues(mount, edits, language);
      return { ...card(language), refusal };
    },
  });
}
