// The plugin that DeepSeek Harness loads. It sends events to the Rust core, which makes every decision, and carries out
// the actions that come back.

import { loadAddon } from './addon.js';
import { watchSettingsSection } from './compat/settings-files.js';
import { registerCommand } from './hooks/command.js';
import { Mount } from './mount.js';
import { watchOutput } from './hooks/output.js';
import { registerSection } from './hooks/prompt.js';
import { loadSettings } from './settings.js';
import { listenToSteps } from './hooks/steps.js';
import { ToolHooks } from './hooks/tools.js';
import { followCardValues, loadCardValues, setCardValues } from './web/card-values.js';
import { serveClient } from './web/routes.js';
import { loadSwitches } from './web/storage.js';

/** @import { Context, Session, SessionEvent } from './types.js' */

export { Config } from './compat/settings-files.js';
export const name = 'wait-guard';
export const inject = ['tools'];

/**
 * If the plugin is mounted twice, the second mount cannot register a name that the first holds. Each such registration
 * is kept here, and tried again when a mount unloads.
 * @type {Map<() => void, Mount>}
 */
const pendingRegistrations = new Map();

/**
 * @param {Context} ctx
 * @param {unknown} [config]
 */
export function apply(ctx, config) {
  let addon;
  try {
    addon = loadAddon();
  } catch (error) {
    console.error(/** @type {Error} */ (error).message);
    return;
  }
  const { guard, rejectedEdit } = loadSettings(addon, config);
  const mount = Object.assign(new Mount(ctx, guard), { rejectedEdit });
  for (const problem of mount.setup.problems) console.error(problem);
  ctx.effect(() => () => unload(mount));

  mount.attempt('the newer actions', () => mount.send('', { host: { can: mount.setup.abilities } }));
  followCardValues(mount);
  new ToolHooks(mount).listen();
  mount.agents.listen();
  mount.holds.listen();
  mount.inboxes.listen();
  listenToSteps(mount);
  /** @type {(session: Session, event: SessionEvent) => void} */
  const onSessionEvent = (session, event) => {
    mount.modelCalls.sessionEvent(session, event);
    mount.context.sessionEvent(session, event);
    const agent = mount.agents.byId(session.id ?? session.header.id);
    if (!mount.agents.guards(agent)) return;
    mount.agents.sessionEvent(agent, event);
    mount.inboxes.sessionEvent(agent, event);
    mount.pauses.sessionEvent(agent, event);
  };
  // The listener looks up the agent itself, so the host need not filter these events by scope.
  mount.observe('session/event', onSessionEvent, { global: true });

  const { policy } = mount.setup;
  if (mount.setup.watchesOutput) whenAvailable(mount, 'jobs', (jobs) => watchOutput(mount, jobs));
  whenAvailable(mount, 'settings', (settings) =>
    watchSettingsSection(mount, settings, (earlier) => setCardValues({ earlier })),
  );
  whenAvailable(mount, 'storageDomain', () => {
    loadCardValues(mount).catch((error) => mount.report("the card's stored values", error));
    loadSwitches(mount).catch((error) => mount.report('the stored modes', error));
  });
  whenAvailable(mount, 'connection', (connection) => serveClient(mount, connection));
  whenAvailable(mount, 'commands', (commands) => registerCommand(mount, commands));
  if (typeof policy === 'string')
    whenAvailable(mount, 'systemPrompt', (prompt) => registerSection(mount, prompt, policy));
}

/**
 * Calls `register` once the host has this service, which may be never.
 * @param {Mount} mount
 * @param {string} service
 * @param {(service: any) => void} register
 */
function whenAvailable(mount, service, register) {
  /** @param {any} scoped */
  const tryRegister = (scoped) => {
    try {
      register(scoped[service]);
    } catch (error) {
      if (/already|duplicate/i.test(String(error))) pendingRegistrations.set(() => tryRegister(scoped), mount);
      else mount.report(`the ${service} service`, error);
    }
  };
  mount.attempt(`the ${service} service`, () => mount.ctx.inject([service], tryRegister));
}

/** @param {Mount} mount */
function unload(mount) {
  mount.close();
  if (pendingRegistrations.size === 0) return;
  // The host withdraws this mount's registrations only after this function has returned.
  setImmediate(() => {
    const waiting = [...pendingRegistrations];
    pendingRegistrations.clear();
    for (const [tryRegister, other] of waiting) if (!other.closed) tryRegister();
  });
}
