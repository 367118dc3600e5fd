// A monotonic clock for the core. It also gives the age of a timestamp from the system clock, which can jump, as it
// does when a laptop wakes from sleep.

const JUMP_MS = 1000;
const KEPT_JUMPS = 8;

/** The longest delay that a timer can have. Node fires one with a longer delay at once. */
export const MAX_TIMER_MS = 2 ** 31 - 1;

/**
 * Node may fire a timer a moment early. The callback is then given the time that was due, so that the core finds its
 * deadline reached.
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
  /** The periods between the system clock's jumps, newest first, each with that clock's offset from ours. */
  #periods = [{ offset: Date.now() - performance.now(), from: -Infinity, until: Infinity }];
  #last = performance.now();

  /** @returns {number} milliseconds */
  now() {
    const now = performance.now();
    const offset = Date.now() - now;
    if (Math.abs(offset - this.#periods[0].offset) > JUMP_MS) {
      this.#periods[0].until = now;
      this.#periods = [{ offset, from: this.#last, until: Infinity }, ...this.#periods.slice(0, KEPT_JUMPS)];
    }
    this.#last = now;
    return now;
  }

  /**
   * After a jump backwards a timestamp may fit two periods, and is then taken to be from the later one.
   * @param {number} stamp an earlier `Date.now()`
   * @returns {number} whole milliseconds since then
   */
  age(stamp) {
    const now = this.now();
    for (const { offset, from, until } of this.#periods) {
      const then = stamp - offset;
      if (then >= from - JUMP_MS && then <= Math.min(until, now) + JUMP_MS) return Math.max(0, Math.round(now - then));
    }
    return 0;
  }
}
