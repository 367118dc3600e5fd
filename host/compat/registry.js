// Finds other plugins in the host's registry, and reads their configs.

/** @import { Agent, Fiber } from '../types.js' */
/** @import { Mount } from '../mount.js' */

/**
 * The running instances, which the host calls fibers, of the plugins that have this name.
 * Undefined if none is loaded.
 * @param {Mount} mount
 * @param {string} name
 * @returns {Fiber[] | undefined}
 */
export function fibersOf({ ctx }, name) {
  const runtimes = [...(ctx.registry?.values?.() ?? [])].filter((runtime) => runtime.name === name);
  return runtimes.length > 0 ? runtimes.flatMap(({ fibers = [] }) => [...fibers]) : undefined;
}

/**
 * The configs under which this plugin serves this agent. Each preset mounts a copy of its own.
 * @param {Mount} mount
 * @param {Agent} agent
 * @param {string} name
 * @returns {any[]}
 */
export function configsFor(mount, agent, name) {
  const fibers = fibersOf(mount, name) ?? [];
  const scope = fibers.length > 1 ? mount.agents.scopeOf(agent) : undefined;
  const admits = scope?.[Symbol.for('cordis.filter')];
  const serving = admits ? fibers.filter((fiber) => !fiber.ctx || admits.call(scope, fiber.ctx)) : fibers;
  return serving.map((fiber) => liveConfig(fiber) ?? {});
}

/**
 * Whether this process runs its main agents for a person, for an ACP or SDK client, or headless.
 * @param {Mount} mount
 */
export function rootKind(mount) {
  if (mount.ctx.get('headlessStartup') || fibersOf(mount, 'headless-runner')) return 'headless';
  return fibersOf(mount, 'acp') || fibersOf(mount, 'sdk-jsonrpc-server') ? 'client' : 'interactive';
}

/**
 * Whether the present unload is part of a reload. Only then does the plugin's fiber keep its id.
 * @param {Mount} mount
 */
export const isReloading = ({ ctx }) => !!ctx.fiber?.uid;

/**
 * A reload leaves the registry's fiber with its first config. The loader's handle on it has the new one.
 * @param {Fiber} fiber
 */
function liveConfig(fiber) {
  const handle = fiber.entry?.fiber;
  return handle && handle.uid === fiber.uid ? handle.config : fiber.config;
}

const ORIGINAL = Symbol.for('cordis.original');

/**
 * The object behind the proxy that `ctx.get` gives for a service.
 * @param {any} service
 */
export const unproxied = (service) => service?.[ORIGINAL] ?? service;
