// Ends a terminal's wait the way that its own timeout does. Aborting it would interrupt the program in it.

import { fibersOf } from './registry.js';

/** @import { Agent } from '../types.js' */
/** @import { Mount } from '../mount.js' */

/**
 * This is no public API. Where it is missing, the wait runs its course.
 * @param {Mount} mount
 * @param {Agent} agent
 * @param {string} id the terminal's
 */
export function settleTerminalWait(mount, agent, id) {
  // The service is private to the group that its tools are in.
  for (const { ctx } of fibersOf(mount, 'tool-terminal') ?? []) {
    const record = /** @type {any} */ (ctx)?.get('terminals')?.sessions?.get?.(id);
    const session = record?.owner === agent ? record.session : undefined;
    if (session && !session.settleActive) mount.foundMissing.add('terminal.settleActive');
    const isOnlyWaiting = session?.active && session.active === session.pollingReady;
    if (isOnlyWaiting && !session.protocolWorkPending?.()) session.settleActive?.('timeout');
  }
}
