// How every JavaScript benchmark sums up and prints its samples.

/** @param {number[]} samples */
export const median = (samples) => samples.toSorted((a, b) => a - b)[samples.length >> 1];

/**
 * @param {string} what
 * @param {number} value
 * @param {string} unit
 * @param {number} [target] the most that it may be
 */
export function report(what, value, unit, target) {
  const verdict = target === undefined ? '' : `target ${target} ${unit}${value > target ? ': MISSED' : ''}`;
  const figure = Math.round(Math.abs(value)) >= 100 ? value.toFixed(0) : value.toPrecision(unit === 'x' ? 4 : 2);
  console.log(`  ${what.padEnd(58)}${figure.padStart(8)} ${unit.padEnd(4)}${verdict}`);
}

/**
 * @template T
 * @param {T} full for the full benchmark
 * @param {T} short for the short one
 */
export const sized = (full, short) => (process.env.BENCH === 'short' ? short : full);

/**
 * Gives the median ratio with its 95% confidence interval, which comes from ranks and assumes no distribution.
 * @param {string} what
 * @param {{bare: number, guarded: number}[]} pairs of milliseconds
 * @param {number} target
 */
export function compare(what, pairs, target) {
  const ratios = pairs.map(({ bare, guarded }) => guarded / bare).toSorted((a, b) => a - b);
  report(`${what}, bare`, median(pairs.map(({ bare }) => bare)), 'ms');
  report(`  with the plugin, median ratio of ${pairs.length} pairs`, median(ratios), 'x', target);
  const rank = Math.max(0, Math.floor(ratios.length / 2 - 0.98 * Math.sqrt(ratios.length)) - 1);
  const [low, high] = [ratios[rank], ratios[ratios.length - 1 - rank]];
  const verdict = low <= target && high > target ? ', so this run cannot tell' : '';
  console.log(`    the median lies between ${low.toFixed(3)} and ${high.toFixed(3)}${verdict}`);
}
