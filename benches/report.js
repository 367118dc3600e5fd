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
  const figure = Math.abs(value) >= 100 ? value.toFixed(0) : value.toPrecision(unit === 'x' ? 4 : 2);
  console.log(`  ${what.padEnd(58)}${figure.padStart(8)} ${unit.padEnd(4)}${verdict}`);
}
