// Hands the config block to the core. If a block fails to load, host 0.1 silently loads the previous one again. This
// notices that, so that the status can tell the person why their edit had no effect.

import { toJson } from './json.js';

/** @import { Addon } from './types.js' */

/** A load this soon after a failure is the host going back. A person takes longer to correct the file. */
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
    const isRollback = failure && performance.now() - failure.at < ROLLBACK_MS;
    return { guard, rejectedEdit: isRollback ? failure.cause : undefined };
  } catch (error) {
    lastFailure = { cause: /** @type {Error} */ (error).message.replace('[wait-guard] ', ''), at: performance.now() };
    throw error;
  }
}
