// Puts wrappers around methods of the host's objects, for as long as the plugin is loaded.

import { unproxied } from './registry.js';

/** @import { Mount } from '../mount.js' */

/** @typedef {(original: (...args: any[]) => any, ...args: any[]) => any} Wrapper */

/**
 * @param {any} target
 * @param {string} method
 * @param {Wrapper} wrapper
 * @returns {(() => void) | undefined} what undoes it, unless the method is missing or cannot be replaced
 */
export function wrap(target, method, wrapper) {
  if (typeof target?.[method] !== 'function') return undefined;
  const [original, wasOwn] = [target[method], Object.hasOwn(target, method)];
  let isUndone = false;
  /** @type {(this: unknown, ...args: unknown[]) => unknown} */
  const wrapped = function (...args) {
    return isUndone ? original.apply(this, args) : wrapper(original.bind(this), ...args);
  };
  const undo = () => {
    isUndone = true;
    // If another plugin has wrapped the method since, our wrapper has to stay in place. It now only passes calls on.
    if (target[method] !== wrapped) return;
    if (wasOwn) target[method] = original;
    else delete target[method];
  };
  return Reflect.set(target, method, wrapped) ? undo : undefined;
}

export class Wrappers {
  /** @type {Map<object, Map<string, () => void>>} How to undo each wrapped method of each object. */
  #undoings = new Map();
  #mount;

  /** @param {Mount} mount */
  constructor(mount) {
    this.#mount = mount;
  }

  /**
   * Does nothing if the method is missing, or has its wrapper already.
   * @param {any} owner a service or an agent
   * @param {string} method
   * @param {Wrapper} wrapper
   */
  add(owner, method, wrapper) {
    const [mount, target] = [this.#mount, unproxied(owner)];
    const undoings = this.#undoings.get(target) ?? new Map();
    if (mount.closed || undoings.has(method) || typeof target?.[method] !== 'function') return;
    const undo = wrap(target, method, wrapper);
    if (undo) this.#undoings.set(target, undoings.set(method, undo));
    else mount.foundMissing.add(method);
  }

  /** @param {object} target */
  remove(target) {
    for (const undo of this.#undoings.get(target)?.values() ?? []) this.#mount.attempt('unloading', undo);
    this.#undoings.delete(target);
  }

  removeAll() {
    for (const target of this.#undoings.keys()) this.remove(target);
  }
}
