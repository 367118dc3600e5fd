// The build script, in a copy of the package and with no Rust at hand.

import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, it } from 'node:test';

import { addonNameOf, RELEASE_TARGETS } from '../../scripts/platforms.js';
import { root } from '../../scripts/workbench.js';

const RELEASE_FILES = Object.keys(RELEASE_TARGETS).map((name) => `${name}.node`);

describe('the build script', () => {
  let copy;
  beforeEach(() => {
    copy = mkdtempSync(join(tmpdir(), 'wait-guard-'));
    for (const path of ['Cargo.toml', 'package.json', 'host', 'scripts']) {
      cpSync(join(root, path), join(copy, path), { recursive: true });
    }
  });
  afterEach(() => rmSync(copy, { recursive: true }));

  function build(env, ...args) {
    const options = { cwd: copy, encoding: 'utf8', env: { PATH: copy, ...env } };
    const { status, stdout, stderr } = spawnSync(process.execPath, [join('scripts', 'build.js'), ...args], options);
    assert.equal(stdout, '', "stdout is npm's");
    return { status, stderr };
  }

  function folderOf(name, files) {
    mkdirSync(join(copy, name));
    for (const file of files) writeFileSync(join(copy, name, file), `${name} ${file}`);
    return join(copy, name);
  }

  it('fails with one sentence that says what to install', () => {
    const { status, stderr } = build();
    assert.equal(status, 1);
    assert.match(stderr, /^To build dsh-wait-guard, install Rust [\d.]+ or later from \S+, and a C compiler\.\n$/);
  });

  it('refuses a target that it has no name for', () => {
    const { status, stderr } = build({}, '--target', 'wasm32-wasip1');
    assert.equal(status, 1);
    assert.match(stderr, /^wasm32-wasip1 is not a supported target/);
  });

  it('replaces every old addon with the prebuilt ones', () => {
    const native = folderOf('native', ['freebsd-x64.node', RELEASE_FILES[0]]);
    assert.deepEqual(build({ WAIT_GUARD_PREBUILT: folderOf('new', RELEASE_FILES) }), { status: 0, stderr: '' });
    assert.deepEqual(readdirSync(native).sort(), RELEASE_FILES.toSorted());
    for (const file of RELEASE_FILES) assert.equal(readFileSync(join(native, file), 'utf8'), `new ${file}`);
  });

  it('refuses a release that lacks a platform', () => {
    const allButWindows = RELEASE_FILES.filter((file) => !file.startsWith('win32'));
    const { status, stderr } = build({ WAIT_GUARD_PREBUILT: folderOf('new', allButWindows) });
    assert.equal(status, 1);
    assert.match(stderr, /has no addon for win32-x64\.\n$/);
  });
});

describe('the platforms of a release', () => {
  it('are named after their Rust targets', () => {
    for (const [name, target] of Object.entries(RELEASE_TARGETS)) assert.equal(addonNameOf(target), name);
    assert.equal(addonNameOf('x86_64-alpine-linux-musl'), 'linux-x64-musl');
    assert.equal(addonNameOf('x86_64-pc-windows-gnu'), undefined);
  });

  it('are the ones that the workflow builds', () => {
    const workflow = readFileSync(join(root, '.github', 'workflows', 'release.yml'), 'utf8');
    const built = [...workflow.matchAll(/addon: ([\w-]+)/g)].map(([, name]) => name);
    assert.deepEqual(built, Object.keys(RELEASE_TARGETS));
  });
});
