#!/usr/bin/env node
// The `wait-guard` command. It runs inside the addon, so the package needs no second binary.

import { loadAddon } from '../host/addon.js';

try {
  process.exitCode = loadAddon().runCli(process.argv.slice(2));
} catch (error) {
  console.error(/** @type {Error} */ (error).message);
  process.exitCode = 1;
}
