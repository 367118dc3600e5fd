// Where the settings card saves. Host 0.1 keeps the card's values in a file of its own, which the plugin lays over
// its config block. Host 0.2 writes them into that block. On both, the core checks an edit, which then takes effect
// by a reload of the plugin.

import { isDeepStrictEqual } from 'node:util';

import { loadAddon } from '../addon.js';
import { toJson } from '../json.js';

/** @import { Mount } from '../mount.js' */

const NAMESPACE = 'wait-guard';

/** The host's schema library, which an installed plugin can import but one that is loaded from a path cannot. */
const schemas = (await import(String('@deepseek-ai/schemastery')).catch(() => undefined))?.default;

/** The host asks for the card's keys before it loads the plugin, which is what reports a missing addon. */
const cardKeys = await Promise.resolve()
  .then(() => loadAddon().cardKeys())
  .catch(() => /** @type {string[]} */ ([]));

/** @param {any} field the schema of every field, which accepts anything and leaves the checking to the core */
const cardSchema = (field) => schemas.object(Object.fromEntries(cardKeys.map((key) => [key, field])));

/**
 * Host 0.2 lets a browser edit only the fields that this marks as volatile. Its own check of the block is replaced
 * by one that changes nothing, so the core still gets plain values, and an edit reloads the plugin as any other does.
 */
export const Config = schemas?.any().volatile
  ? Object.defineProperty(cardSchema(schemas.any().volatile()), '~standard', {
      value: { version: 1, vendor: NAMESPACE, validate: (/** @type {unknown} */ value) => ({ value }) },
    })
  : undefined;

/** @type {Record<string, unknown>} What host 0.1 has saved from the card, as the last load found it. */
let saved = {};

/** @param {unknown} block */
export const withSavedValues = (block) => (Object.keys(saved).length > 0 ? { ...Object(block), ...saved } : block);

/** @param {Mount} mount */
export const savedApart = ({ ctx }) => ({ cardKeys: Object.keys(saved), cardFile: ctx.get('settings')?.documentPath });

/** @param {Mount} mount */
export const cardNamespace = ({ ctx }) => (Config && ctx.fiber?.entry?.options?.id) ?? NAMESPACE;

/** @type {(mount: Mount, settings: any) => void} */
export function connectCard(mount, settings) {
  if (!schemas) return void mount.foundMissing.add('schemastery');
  if (settings.register) return keepInSection(mount, settings);
  mount.wrappers.add(mount.ctx.get('configEditor'), 'edit', (edit, entry, change) => {
    /** @type {(current: object, inherited: object) => object} */
    const checked = (current, inherited) => check(mount, current, change(current, inherited));
    return edit(entry, entry === mount.ctx.fiber?.entry ? checked : change);
  });
}

/** @type {(mount: Mount, settings: any) => void} */
function keepInSection(mount, settings) {
  /** @type {{get(): object, watch(listener: () => void): unknown} | undefined} */
  let section;
  // What is in the file already must not fail the registration. Its bad values are reported as a block's are.
  const validate = (/** @type {object} */ next) => section && check(mount, section.get(), next);
  section = settings.register(NAMESPACE, cardSchema(schemas.any()), { validate });
  const reloadIfChanged = () => {
    const values = Object.fromEntries(Object.entries(section?.get() ?? {}).filter(([key]) => cardKeys.includes(key)));
    if (isDeepStrictEqual(values, saved)) return;
    saved = values;
    // Only the loader's handle on the fiber has the latest config block.
    const { fiber } = mount.ctx;
    (fiber?.entry?.fiber ?? fiber)?.restart?.().catch((error) => mount.report('the settings card', error));
  };
  section?.watch(reloadIfChanged);
  reloadIfChanged();
}

/**
 * Only what an edit changes is checked, so that one old mistake does not block every other edit.
 * @type {(mount: Mount, current: Record<string, any>, next: object) => object}
 */
function check(mount, current, next) {
  const changed = Object.entries(next).filter(([key, value]) => !isDeepStrictEqual(value, current[key]));
  mount.cardRefusal = mount.guard.checkEdit(toJson(Object.fromEntries(changed)));
  if (mount.cardRefusal) throw new Error(`[wait-guard] ${mount.cardRefusal}`);
  return next;
}
