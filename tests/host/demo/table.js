// Lays out what the demos measured.

export const seconds = (ms) => `${(ms / 1000).toFixed(1)} s`;
export const thousands = (count) => `${Math.round(count / 1000)}k`;

/**
 * A table of each scenario's measures, without the guard and with it. Both of those map the names of the
 * scenarios to their measures, and the names of the measures to their values.
 */
export function comparison(heading, without, guarded) {
  const rowsOf = ([name, measures]) =>
    Object.entries(measures).map(([measure, value], index) => [
      index === 0 ? name : '',
      measure,
      String(value),
      String(guarded[name][measure]),
    ]);
  const rows = [[heading, 'Measure', 'Without', 'With'], ...Object.entries(without).flatMap(rowsOf)];
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column].length)));
  const aligned = (cell, column) => (column < 2 ? cell.padEnd(widths[column]) : cell.padStart(widths[column]));
  return rows.map((row) => row.map(aligned).join('   ')).join('\n');
}
