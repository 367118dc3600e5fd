// Remembers the modes that were switched from the strip. A typed command is in the session's log, but the strip
// writes nothing there, so these go to the host's own storage. Without that they last until the host exits.

/** @import { Mount } from '../mount.js' */

const KEPT_SWITCHES = 500;
const DOMAIN = { name: 'wait_guard', version: 1, tables: {}, global: { schema: { parse: Array.from }, initial: [] } };

/** @type {{session: string, input: string, time: number}[]} Each has the mode as it would have been typed. */
let switches = [];

/** The host lets a domain be open only once, so each use waits for the last, even that of an earlier load. */
let lastUse = Promise.resolve();

/** @param {string | undefined} id */
export const switchesOf = (id) => switches.filter(({ session }) => session === id);

/** @type {(mount: Mount, session: string, mode: string) => void} */
export function rememberSwitch(mount, session, mode) {
  switches = [...switches, { session, input: mode, time: Date.now() }].slice(-KEPT_SWITCHES);
  withStored(mount, (stored) => stored.set(switches));
}

/** @param {Mount} mount */
export function loadSwitches(mount) {
  withStored(mount, (stored) => (switches = switches.length > 0 ? switches : stored.get()));
}

/** @type {(mount: Mount, use: (stored: {get(): any, set(value: unknown): Promise<void>}) => unknown) => void} */
function withStored(mount, use) {
  const storage = mount.ctx.get('storageDomain');
  const openAndUse = async () => {
    const domain = await storage.open(DOMAIN);
    await Promise.resolve(use(domain.global)).finally(() => domain.close());
  };
  if (storage) lastUse = lastUse.then(openAndUse).catch((error) => mount.report('the stored modes', error));
}
