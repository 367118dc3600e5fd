// Keeps what a person chose in the web client in the host's own storage: the modes that they switched in the strip,
// and the values that they saved from the card. The command line reads the same files, in `$DSH_HOME/storages`.

import { basename, dirname } from 'node:path';

import { patchFile } from '../compat/settings-files.js';

/** @import { Mount } from '../mount.js' */

const KEPT_SWITCHES = 500;

/** @type {(name: string, initial: unknown, parse: (stored: any) => unknown) => object} */
const domain = (name, initial, parse) => ({ name, version: 1, tables: {}, global: { schema: { parse }, initial } });
const SWITCHES = domain('wait_guard', [], Array.from);
/** The card's values, by the name of the profile. */
const CARD = domain('wait_guard_settings', {}, Object);

/**
 * The modes that were switched in the strip. They are stored here because, unlike a typed command, they are not in
 * the session's log. `input` is the mode, as it would have been typed.
 * @type {{session: string, input: string, time: number}[]}
 */
let switches = [];

/** The host lets a domain be open only once, so each use waits for the last, even that of an earlier load. */
let lastUse = Promise.resolve();

/**
 * Opening the domain for each use also picks up what another host has written since.
 * @template T
 * @param {Mount} mount
 * @param {object} spec
 * @param {(stored: {get(): any, set(value: unknown): Promise<void>}) => T | Promise<T>} use
 * @returns {Promise<T>}
 */
function withStored(mount, spec, use) {
  const outcome = lastUse.then(async () => {
    const storage = mount.ctx.get('storageDomain');
    if (!storage) throw new Error('this host has no storage for plugins');
    const opened = await storage.open(spec);
    try {
      return await use(opened.global);
    } finally {
      await opened.close();
    }
  });
  lastUse = outcome.then(ignore, ignore);
  return outcome;
}

const ignore = () => {};

/** @param {string | undefined} id */
export const switchesOf = (id) => switches.filter(({ session }) => session === id);

/** @param {Mount} mount */
export const loadSwitches = (mount) => withStored(mount, SWITCHES, (stored) => void (switches = stored.get()));

/** @type {(mount: Mount, session: string, mode: string) => Promise<void>} */
export const storeSwitch = (mount, session, mode) =>
  withStored(mount, SWITCHES, async (stored) => {
    await stored.set([...stored.get(), { session, input: mode, time: Date.now() }].slice(-KEPT_SWITCHES));
    switches = stored.get();
  });

/**
 * @template T
 * @param {Mount} mount
 * @param {(values: object, store: (values: object) => Promise<void>) => T | Promise<T>} use gets this profile's
 *   values, and a way to replace them all in one write
 */
export function withCardValues(mount, use) {
  const profile = basename(dirname(patchFile(mount) ?? ''));
  return withStored(mount, CARD, (stored) =>
    use(Object(stored.get()[profile]), (values) => stored.set({ ...stored.get(), [profile]: values })),
  );
}
