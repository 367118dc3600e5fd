// Fills `native/` for packing: `node scripts/build.js [--target TRIPLE]`.
// With WAIT_GUARD_PREBUILT set to a folder of a release's addons, it takes those and builds nothing.
// With WAIT_GUARD_PROFILE=dev it takes the debug build, which the tests share with `cargo test`.

import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';

import { addonName } from '../host/addon.js';
import { addonNameOf, RELEASE_TARGETS } from './platforms.js';

const root = fileURLToPath(new URL('..', import.meta.url));
// An example brings in the dev dependencies' features, and so the very library that `cargo test` builds.
const PROFILE_ARGS = process.env.WAIT_GUARD_PROFILE === 'dev' ? ['--example', 'other_layout'] : ['--release'];

/**
 * @param {string} sentence
 * @returns {never}
 */
function fail(sentence) {
  console.error(sentence);
  process.exit(1);
}

/** The target that the installed Rust builds for by default. */
function toolchainTarget() {
  const needed = /^rust-version = "(.+)"/m.exec(readFileSync(join(root, 'Cargo.toml'), 'utf8'))?.[1] ?? '';
  const about = spawnSync('cargo', ['-vV'], { cwd: root, encoding: 'utf8' }).stdout ?? '';
  const field = (/** @type {string} */ name) => new RegExp(`^${name}: (\\S+)`, 'm').exec(about)?.[1] ?? '';
  if (field('release').localeCompare(needed, 'en', { numeric: true }) < 0) {
    fail(`To build dsh-wait-guard, install Rust ${needed} or later from https://rustup.rs, and a C compiler.`);
  }
  return field('host');
}

/**
 * Gives the library's path as cargo reports it, so that any target directory works.
 * @param {string | undefined} target
 * @returns {string}
 */
function compile(target) {
  const args = ['build', ...PROFILE_ARGS, '--locked', '--lib', '--message-format=json-render-diagnostics'];
  // Nothing may reach stdout, where `npm pack --json` writes.
  const cargo = spawnSync('cargo', target ? [...args, '--target', target] : args, {
    cwd: root,
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'inherit'],
    maxBuffer: Infinity,
  });
  if (cargo.status !== 0) process.exit(1);
  const library = cargo.stdout
    .split('\n')
    .filter((line) => line.startsWith('{'))
    .map((line) => JSON.parse(line))
    .findLast((message) => message.reason === 'compiler-artifact' && message.target.name === 'dsh_wait_guard')
    ?.filenames.find((/** @type {string} */ file) => /\.(so|dylib|dll)$/.test(file));
  return library ?? fail('Cargo built no shared library: on musl, add "-C target-feature=-crt-static" to RUSTFLAGS.');
}

/** @param {string | undefined} target */
function build(target) {
  const name = target ? addonNameOf(target) : addonName();
  if (!name)
    fail(`${target} is not a supported target: build on the machine that will run the addon, without --target.`);
  // Node and Rust may differ on one machine, as an Intel Node on an Arm Mac does.
  const toolchainSuits = addonNameOf(toolchainTarget()) === name;
  return { [name]: compile(target ?? (toolchainSuits ? undefined : RELEASE_TARGETS[name])) };
}

/** @param {string} folder */
function prebuilt(folder) {
  const addons = Object.keys(RELEASE_TARGETS).map((name) => [name, join(folder, `${name}.node`)]);
  const missing = addons.filter(([, path]) => !existsSync(path)).map(([name]) => name);
  if (missing.length > 0) fail(`${folder} has no addon for ${missing.join(', ')}.`);
  return Object.fromEntries(addons);
}

/**
 * Whatever else is in `native/` may come from older source, so it goes.
 * @param {Record<string, string>} paths by addon name
 */
function replaceAddons(paths) {
  const native = join(root, 'native');
  const addons = Object.entries(paths).map(([name, path]) => ({ name, bytes: readFileSync(path) }));
  rmSync(native, { recursive: true, force: true });
  mkdirSync(native);
  for (const { name, bytes } of addons) writeFileSync(join(native, `${name}.node`), bytes);
}

const { target } = parseArgs({ options: { target: { type: 'string' } } }).values;
const folder = process.env.WAIT_GUARD_PREBUILT;
replaceAddons(folder ? prebuilt(folder) : build(target ?? process.env.CARGO_BUILD_TARGET));
