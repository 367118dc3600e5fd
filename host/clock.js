// A clock that never jumps, and the ages of things that the host stamped with one that can.

const JUMP_MS = 1000;
const KEPT_JUMPS = 8;

/** Node fires a longer timer at once. */
export const MAX_TIMER_MS = 2 ** 31 - 1;

/**
 * A timer may fire a moment early, and the core must find its deadline reached.
 * @param {Clock} clock
 * @param {number} ms
 * @param {(now: number) => void} ring is given the time to tell the core
 */
export function startTimer(clock, ms, ring) {
  const delay = Math.min(ms, MAX_TIMER_MS);
  const due = clock.now() + delay;
  return setTimeout(() => ring(Math.max(due, clock.now())), delay);
}

export class Clock {
  /** How far the system clock was ahead of ours between its jumps, newest first. */
  #eras = [{ offset: Date.now() - performance.now(), from: -Infinity, until: Infinity }];
  #last = performance.now();

  /** @returns {number} milliseconds */
  now() {
    const now = performance.now();
    const offset = Date.now() - now;
    if (Math.abs(offset - this.#eras[0].offset) > JUMP_MS) {
      this.#eras[0].until = now;
      this.#eras = [{ offset, from: this.#last, until: Infinity }, ...this.#eras.slice(0, KEPT_JUMPS)];
    }
    this.#last = now;
    return now;
  }

  /**
   * Where a jump makes it ambiguous, the later era wins.
   * @param {number} stamp an earlier `Date.now()`
   * @returns {number} whole milliseconds since then
   */
  age(stamp) {
    const now = this.now();
    for (const { offset, from, until } of this.#eras) {
      const then = stamp - offset;
      if (then >= from - JUMP_MS && then <= Math.min(until, now) + JUMP_MS) return Math.max(0, Math.round(now - then));
    }
    return 0;
  }
}
