// Limits that the host keeps in the private configs of its services.

/** @import { Mount } from '../mount.js' */
/** @import { ProgramLimits } from '../protocol.js' */

/**
 * A number that the core can read as an unsigned integer, or else undefined.
 * @param {unknown} value
 */
export const whole = (value) =>
  typeof value === 'number' && value >= 0 && value < 2 ** 53 ? Math.floor(value) : undefined;

/**
 * @param {Mount} mount
 * @returns {ProgramLimits | null}
 */
export function programLimits({ ctx }) {
  const perCall = ctx.get('ptcRuntime')?.timeout;
  const deadlineMs = whole(perCall ? perCall.defaultMs : ctx.get('codeRuntime')?.config?.maxWallMs);
  return deadlineMs === undefined ? null : { deadlineMs, maxMs: whole(perCall?.maxMs) };
}

/**
 * On host 0.2 an editable setting is an object, and `get` gives its value.
 * @param {Mount} mount
 */
export function longestCommandMs({ ctx }) {
  const limit = ctx.get('shell')?.config?.maxTimeoutMs;
  return whole(limit?.get?.() ?? limit);
}
