// A clock that jumps to the next timer, so that hours of waiting take no time.

import { syncBuiltinESMExports } from 'node:module';
import timerPromises from 'node:timers/promises';

import { tick } from '../support/fake-host.js';

export const sleep = (ms, value, { signal } = {}) =>
  new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const abort = () => (clearTimeout(timer), reject(signal.reason));
    const timer = setTimeout(() => (signal?.removeEventListener('abort', abort), resolve(value)), ms);
    signal?.addEventListener('abort', abort);
  });

/** Takes the place of the timers and both clocks until the test ends. */
export function virtualTime(test) {
  const timers = new Set();
  let now = 0;
  // Plain replacements, since a mock would record each of millions of calls.
  const replace = (owner, key, value) => {
    const original = owner[key];
    owner[key] = value;
    test.after(() => (owner[key] = original));
  };
  replace(performance, 'now', () => now);
  replace(Date, 'now', () => 1_800_000_000_000 + now);
  replace(globalThis, 'clearTimeout', (timer) => timers.delete(timer));
  replace(globalThis, 'setTimeout', (ring, ms = 0) => {
    const timer = { at: now + ms, ring, unref: () => timer };
    return (timers.add(timer), timer);
  });
  replace(timerPromises, 'setTimeout', sleep);
  syncBuiltinESMExports();
  test.after(syncBuiltinESMExports);

  /** Runs until `isOver`, or until nothing is left to happen. Drops the timers that remain. */
  return async (isOver, limitMs) => {
    const until = now + limitMs;
    for (await tick(); !isOver() && timers.size > 0; await tick()) {
      const next = [...timers].reduce((soonest, timer) => (timer.at < soonest.at ? timer : soonest));
      if (next.at > until) break;
      timers.delete(next);
      now = next.at;
      next.ring();
    }
    timers.clear();
  };
}
