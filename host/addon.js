// Finds and loads the native library for this platform.

import { closeSync, existsSync, fstatSync, openSync, readFileSync, readSync } from 'node:fs';
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';

const BUILD_IT =
  'install Rust from https://rustup.rs, run "npm pack" in the plugin\'s source on this machine, and add that tarball';
const ELF_64_LITTLE_ENDIAN = '\x7fELF\x02\x01';

/** The name, in `native/`, of the addon that this Node can load. */
export function addonName() {
  const platform = `${process.platform}-${process.arch}`;
  return process.platform === 'linux' ? `${platform}-${runsOnMusl() ? 'musl' : 'gnu'}` : platform;
}

/** This reads a file because `process.report`, which also knows, takes many milliseconds. */
function runsOnMusl() {
  try {
    return readFileSync('/proc/self/maps', 'latin1').includes('/ld-musl-');
  } catch {
    return existsSync('/etc/alpine-release');
  }
}

/**
 * @returns {import('./types.js').Addon}
 * @throws {Error} with one line that says why there is none, and what to do
 */
export function loadAddon() {
  const name = addonName();
  const path = fileURLToPath(new URL(`../native/${name}.node`, import.meta.url));
  if (!existsSync(path)) {
    throw new Error(`[wait-guard] not running: this package has no addon for ${name}. To build one, ${BUILD_IT}.`);
  }
  try {
    if (isCutShort(path)) throw new Error('the file is cut short');
    return createRequire(import.meta.url)(path);
  } catch (cause) {
    const why = `the addon for ${name} does not load (${/** @type {Error} */ (cause).message.replace(/\s+/g, ' ')})`;
    const remedy = `Remove the plugin and add it again; if that does not help, ${BUILD_IT}`;
    throw new Error(`[wait-guard] not running: ${why}. ${remedy}.`, { cause });
  }
}

/**
 * Linux maps a truncated library without complaint, and then kills the process with SIGBUS.
 * @param {string} path
 */
function isCutShort(path) {
  const header = Buffer.alloc(64);
  const file = openSync(path, 'r');
  try {
    readSync(file, header);
    if (!header.toString('latin1').startsWith(ELF_64_LITTLE_ENDIAN)) return false;
    const sectionTableEnd = Number(header.readBigUInt64LE(40)) + header.readUInt16LE(58) * header.readUInt16LE(60);
    return fstatSync(file).size < sectionTableEnd;
  } finally {
    closeSync(file);
  }
}
