// Puts a wrapper around one method of a host's service, for as long as the plugin is loaded.

import { unproxied } from './registry.js';

/** @import { Mount } from './mount.js' */

/** @typedef {(original: (...args: any[]) => any, ...args: any[]) => any} Wrapper */

export class ServiceWrappers {
  /** @type {Map<object, () => void>} For each wrapped service, how to undo it. */
  #undoings = new Map();
  #mount;

  /** @param {Mount} mount */
  constructor(mount) {
    this.#mount = mount;
  }

  /**
   * Does nothing for a service that has its wrapper already.
   * @param {string} name
   * @param {string} method
   * @param {Wrapper} wrapper
   */
  add(name, method, wrapper) {
    const mount = this.#mount;
    const service = unproxied(mount.ctx.get(name));
    if (this.#undoings.has(service) || typeof service?.[method] !== 'function') return;
    const [original, wasOwn] = [service[method], Object.hasOwn(service, method)];
    /** @type {(this: unknown, ...args: unknown[]) => unknown} */
    const wrapped = function (...args) {
      return mount.closed ? original.apply(this, args) : wrapper(original.bind(this), ...args);
    };
    service[method] = wrapped;
    this.#undoings.set(service, () => {
      // Under another plugin's wrapper, ours has to stay, and only passes calls on.
      if (service[method] !== wrapped) return;
      if (wasOwn) service[method] = original;
      else delete service[method];
    });
  }

  removeAll() {
    for (const undo of this.#undoings.values()) this.#mount.attempt('unloading', undo);
    this.#undoings.clear();
  }
}
