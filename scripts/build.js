// Builds the addon for this machine and puts it where the adapter looks for it.

import { spawnSync } from 'node:child_process';
import { copyFileSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

import { addonNames } from '../host/addon.js';

const root = fileURLToPath(new URL('..', import.meta.url));
const cargo = spawnSync(
  'cargo',
  ['build', '--release', '--locked', '--lib', '--message-format=json-render-diagnostics'],
  {
    cwd: root,
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'inherit'],
    maxBuffer: Infinity,
  },
);
if (cargo.status !== 0) process.exit(1);

const artifacts = cargo.stdout
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line));
const { filenames } = artifacts.findLast((message) => message.target?.kind.includes('cdylib'));
const addon = join(root, 'native', `${addonNames()[0]}.node`);
mkdirSync(join(root, 'native'), { recursive: true });
rmSync(addon, { force: true });
copyFileSync(
  filenames.find((/** @type {string} */ file) => /\.(so|dylib|dll)$/.test(file)),
  addon,
);
