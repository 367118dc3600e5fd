// Hands the config block to the core, and notices when the host takes an edit back without a word.

import { toJson } from './json.js';

/** @import { Addon } from './types.js' */

/** The host goes back to the earlier block at once. A person's own correction takes longer. */
const ROLLBACK_MS = 500;

/** @type {{cause: string, at: number} | undefined} */
let lastFailure;

/**
 * JSON would turn an infinite `maxConsecutiveWakes` into null, and its error must name the value.
 * @param {string} _key
 * @param {unknown} value
 */
const nameOddNumbers = (_key, value) =>
  typeof value === 'bigint' || (typeof value === 'number' && !Number.isFinite(value)) ? String(value) : value;

/**
 * @param {Addon} addon
 * @param {unknown} config
 */
export function loadSettings(addon, config) {
  const failure = lastFailure;
  lastFailure = undefined;
  try {
    const guard = new addon.Guard(toJson(config, nameOddNumbers));
    return { guard, rejectedEdit: failure && performance.now() - failure.at < ROLLBACK_MS ? failure.cause : undefined };
  } catch (error) {
    lastFailure = { cause: /** @type {Error} */ (error).message.replace('[wait-guard] ', ''), at: performance.now() };
    throw error;
  }
}
