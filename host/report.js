// Prints the report of a headless run, and sets its exit code, as the process exits.

import { writeSync } from 'node:fs';

/**
 * There is one exit, however often the plugin is mounted, and it comes after the last unload.
 * @type {{text: string, exitCode: number} | undefined}
 */
let latest;

/** @param {number} hostsCode */
function atExit(hostsCode) {
  if (!latest) return;
  if (!hostsCode && latest.exitCode) process.exitCode = latest.exitCode;
  try {
    // A stream may write later, and there is no later.
    if (latest.text) writeSync(process.stderr.fd, `${latest.text}\n`);
  } catch {
    // No one is reading.
  }
}

/** @param {{text: string, exitCode: number}} report takes the place of any earlier one */
export function reportAtExit(report) {
  if (!latest) process.once('exit', atExit);
  latest = report;
}
