// Finds and loads the native library for this platform.

import { createRequire } from 'node:module';

const require = createRequire(import.meta.url);

/**
 * The addons that may suit this machine, likeliest first. Asking Node for its C library takes
 * longer than trying to load both.
 * @returns {string[]}
 */
export function addonNames() {
  const platform = `${process.platform}-${process.arch}`;
  return process.platform === 'linux' ? [`${platform}-gnu`, `${platform}-musl`] : [platform];
}

/**
 * @returns {import('./types.js').Addon}
 * @throws {Error} with one line that says why there is none, and what to do
 */
export function loadAddon() {
  let why = `this package has no addon for ${process.platform}-${process.arch}`;
  for (const name of addonNames()) {
    try {
      return require(`../native/${name}.node`);
    } catch (error) {
      const { code, message } = /** @type {NodeJS.ErrnoException} */ (error);
      if (code !== 'MODULE_NOT_FOUND') why = `the addon ${name} does not load (${message.replace(/\s+/g, ' ')})`;
    }
  }
  throw new Error(
    `[wait-guard] not running: ${why}. Install Rust from https://rustup.rs, run "npm pack" in a checkout on this machine, and add that tarball.`,
  );
}
