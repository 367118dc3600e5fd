// The host's own files of settings. The plugin never writes to them, because the host's editor drops comments.

import { fileURLToPath } from 'node:url';

import { loadAddon } from '../addon.js';

/** @import { Mount } from '../mount.js' */

/** The host's schema library, which an installed plugin can import but one that is loaded from a path cannot. */
const schemas = (await import(String('@deepseek-ai/schemastery')).catch(() => undefined))?.default;

/**
 * At its first start, host 0.2 moves the values in `settings.yaml` into the config block, but only those that a
 * plugin's schema marks as volatile. Without this, what the card of release 0.3.0 saved would be lost then.
 */
function importableSettings() {
  const { Guard } = loadAddon();
  /** @type {import('../protocol.js').Card} */
  const { fields } = JSON.parse(new Guard('null').card(''));
  const schema = schemas.object(Object.fromEntries(fields.map(({ key }) => [key, schemas.any().volatile()])));
  // The host's own check would wrap each value in an object. The core checks the block, and needs plain values.
  const validate = (/** @type {unknown} */ value) => ({ value });
  return Object.defineProperty(schema, '~standard', { value: { version: 1, vendor: 'wait-guard', validate } });
}

/** A missing addon is reported when the plugin loads, which is after this. */
export const Config = await Promise.resolve()
  .then(() => (schemas?.any().volatile ? importableSettings() : undefined))
  .catch(() => undefined);

/**
 * The profile's patch file, which has the config block.
 * @param {Mount} mount
 * @returns {string | undefined}
 */
export const patchFile = ({ ctx }) =>
  ctx.get('profileContext')?.patchPath ?? (ctx.baseUrl && fileURLToPath(new URL('cordis.patch.yml', ctx.baseUrl)));

/**
 * Follows the plugin's section in the `settings.yaml` of host 0.1, where release 0.3.0 saved the card's values.
 * That host also shows a card only for a plugin that has such a section.
 * @param {Mount} mount
 * @param {any} settings the host's service
 * @param {(values: object) => void} listener
 */
export function watchSettingsSection(mount, settings, listener) {
  if (!settings.register) return;
  if (!schemas) return void mount.foundMissing.add('schemastery');
  const section = settings.register('wait-guard', schemas.object({}));
  section.watch(() => listener(section.get()));
  listener(section.get());
}
