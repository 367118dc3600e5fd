// Brings the values of the settings card to the core, which lays them over the config block. A save takes effect
// without a reload of the plugin, so it ends no wait.

import { describeCommandAgain } from '../hooks/command.js';
import { toJson } from '../json.js';
import { withCardValues } from './storage.js';

/** @import { Mount } from '../mount.js' */

/** The storage opens some time after a load. These outlast a reload, so that the new mount starts with them. */
const values = { saved: {}, earlier: {} };

/** @type {Set<Mount>} */
const mounts = new Set();

/** @param {Mount} mount */
function send(mount) {
  mount.send('', { cardValues: values });
  mount.setup = JSON.parse(mount.guard.setup());
  describeCommandAgain(mount);
}

/** @param {Partial<typeof values>} changed */
export function setCardValues(changed) {
  Object.assign(values, changed);
  for (const mount of mounts) mount.attempt('the settings card', () => send(mount));
}

/** @param {Mount} mount */
export function followCardValues(mount) {
  mounts.add(mount);
  mount.ctx.effect(() => () => mounts.delete(mount));
  setCardValues({});
}

/** @param {Mount} mount */
export const loadCardValues = (mount) => withCardValues(mount, (saved) => setCardValues({ saved }));

/**
 * Saves all of the edits or none. They take effect only once they are stored.
 * @param {Mount} mount
 * @param {unknown} edits
 * @param {string} language
 * @returns {Promise<{key: string, text: string} | undefined>} why the core refused them, if it did
 */
export const saveCardValues = (mount, edits, language) =>
  withCardValues(mount, async (stored, store) => {
    setCardValues({ saved: stored });
    const { saved, refusal } = JSON.parse(mount.guard.editCard(toJson(edits), language));
    if (refusal) return refusal;
    await store(saved);
    setCardValues({ saved });
  });
