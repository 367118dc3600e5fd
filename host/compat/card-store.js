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

export class CardStore {
  namespace = NAMESPACE;
  /** @type {string | undefined} Why the last edit was not saved. The host does not pass that on to the card. */
  refusal;
  #mount;

  /** @param {Mount} mount */
  constructor(mount) {
    this.#mount = mount;
  }

  /** The settings that come from the card and not from the config block, and the file that holds them. */
  sources() {
    return { cardKeys: Object.keys(saved), cardFile: this.#mount.ctx.get('settings')?.documentPath };
  }

  /** @param {any} settings the host's service */
  connect(settings) {
    if (!schemas) this.#mount.foundMissing.add('schemastery');
    else if (settings.register) this.#keepInSection(settings);
    else this.#keepInBlock(this.#mount.ctx.get('configEditor'));
  }

  /** @param {any} settings */
  #keepInSection(settings) {
    // A file that was edited by hand must not fail the registration. Its bad values are reported as a block's are.
    /** @type {{get(): object, watch(listener: () => void): unknown} | undefined} */
    let section;
    const validate = (/** @type {object} */ next) => section && this.#check(section.get(), next);
    section = settings.register(NAMESPACE, cardSchema(schemas.any()), { validate });
    const reloadIfChanged = () => {
      const entries = Object.entries(section?.get() ?? {});
      const values = Object.fromEntries(entries.filter(([key]) => cardKeys.includes(key)));
      if (isDeepStrictEqual(values, saved)) return;
      saved = values;
      // Only the loader's handle on the fiber has the latest config block.
      const { fiber } = this.#mount.ctx;
      (fiber?.entry?.fiber ?? fiber)?.restart?.().catch((error) => this.#mount.report('the settings card', error));
    };
    section?.watch(reloadIfChanged);
    reloadIfChanged();
  }

  /** @param {any} editor */
  #keepInBlock(editor) {
    const own = this.#mount.ctx.fiber?.entry;
    this.namespace = own?.options?.id ?? NAMESPACE;
    this.#mount.wrappers.add(editor, 'edit', (edit, entry, change) => {
      /** @type {(current: object, inherited: object) => object} */
      const checked = (current, inherited) => this.#check(current, change(current, inherited));
      return edit(entry, entry === own ? checked : change);
    });
  }

  /**
   * Only what an edit changes is checked, so that one old mistake does not block every other edit.
   * @param {Record<string, any>} current
   * @param {Record<string, any>} next
   */
  #check(current, next) {
    const changed = Object.entries(next).filter(([key, value]) => !isDeepStrictEqual(value, current[key]));
    this.refusal = this.#mount.guard.checkEdit(toJson(Object.fromEntries(changed))) ?? undefined;
    if (this.refusal) throw new Error(`[wait-guard] ${this.refusal}`);
    return next;
  }
}
