// Changes a field of a call before its tool runs. The host happens to leave these fields writable until the call ends.

/** @import { Exec, ToolResult } from '../types.js' */
/** @import { Mount } from '../mount.js' */

/**
 * Runs `work` with one field of the call replaced, and tells it whether the host allowed that.
 * @template {'arguments' | 'signal'} K
 * @param {Mount} mount
 * @param {Exec} exec
 * @param {K} field
 * @param {Exec[K]} value
 * @param {(isChanged: boolean) => Promise<ToolResult>} work
 */
export async function withField(mount, exec, field, value, work) {
  const original = exec[field];
  const isChanged = Reflect.set(exec, field, value);
  if (!isChanged) mount.foundMissing.add(`exec.${field}`);
  try {
    return await work(isChanged);
  } finally {
    Reflect.set(exec, field, original);
  }
}
