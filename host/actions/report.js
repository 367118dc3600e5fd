// Prints the report of a headless run, and sets its exit code, as the process exits.

import { writeSync } from 'node:fs';

/**
 * This is shared by all loads of the plugin, because the process exits only after the last of them has unloaded.
 * @type {{text: string, exitCode: number} | undefined}
 */
let latest;

/** How long the exit may wait for a reader that has stopped reading. */
const MAX_BLOCKED_MS = 10_000;

/**
 * @param {Buffer} bytes
 * @returns {number} how many were written
 */
function write(bytes) {
  for (const began = Date.now(); ;) {
    try {
      return writeSync(process.stderr.fd, bytes);
    } catch (error) {
      if (/** @type {{code?: string}} */ (error).code !== 'EAGAIN' || Date.now() - began > MAX_BLOCKED_MS) throw error;
      // No timer fires during an exit, so this is the only way to sleep.
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);
    }
  }
}

/** @param {number} hostsCode */
function atExit(hostsCode) {
  if (!latest) return;
  if (!hostsCode && latest.exitCode) process.exitCode = latest.exitCode;
  try {
    // A stream may put off a write, and the process is about to end. A pipe may also take only part of one.
    for (let rest = Buffer.from(latest.text && `${latest.text}\n`); rest.length > 0;) rest = rest.subarray(write(rest));
  } catch {
    // Stderr is closed or blocked, so there is no one to tell.
  }
}

/** @param {{text: string, exitCode: number}} report takes the place of any earlier one */
export function reportAtExit(report) {
  if (!latest) process.once('exit', atExit);
  latest = report;
}
