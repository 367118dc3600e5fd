// Finds other plugins in the host's registry, and reads their configs.

/** @import { Agent, Fiber } from './types.js' */
/** @import { Mount } from './mount.js' */

/**
 * The fibers of each plugin that has one of these names.
 * @param {Mount} mount
 * @param {string[]} names
 */
export function runtimes(mount, names) {
  /** @type {Map<string, Fiber[]>} */
  const found = new Map();
  for (const { name = '', fibers = [] } of mount.ctx.registry.values()) {
    if (names.includes(name)) found.set(name, [...(found.get(name) ?? []), ...fibers]);
  }
  return found;
}

/**
 * The configs of the fibers that serve this agent. Presets each mount their own.
 * @param {Mount} mount
 * @param {Agent} agent
 * @param {Fiber[]} fibers
 * @returns {any[]}
 */
export function configsFor(mount, agent, fibers) {
  const scope = fibers.length > 1 ? mount.agents.scopeOf(agent) : undefined;
  const admits = scope?.[Symbol.for('cordis.filter')];
  const serving = admits ? fibers.filter((fiber) => !fiber.ctx || admits.call(scope, fiber.ctx)) : fibers;
  return serving.map((fiber) => liveConfig(fiber) ?? {});
}

/**
 * A reload leaves the registry's fiber with its first config. The loader's handle on it has the new one.
 * @param {Fiber} fiber
 */
function liveConfig(fiber) {
  const handle = fiber.entry?.fiber;
  return handle && handle.uid === fiber.uid ? handle.config : fiber.config;
}

const ORIGINAL = Symbol.for('cordis.original');

/** @param {any} service as `ctx.get` gives it */
export const unproxied = (service) => service?.[ORIGINAL] ?? service;
