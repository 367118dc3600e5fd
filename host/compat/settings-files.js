// The host's own files of settings. The plugin reads them, and never writes to them.

import { fileURLToPath } from 'node:url';

/** @import { Mount } from '../mount.js' */

/** The host's schema library, which an installed plugin can import but one that is loaded from a path cannot. */
const schemas = (await import(String('@deepseek-ai/schemastery')).catch(() => undefined))?.default;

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
