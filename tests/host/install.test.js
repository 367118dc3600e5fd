// Follows docs/install.md in the real host, outside the checkout.

import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { describe, it } from 'node:test';
import { pathToFileURL } from 'node:url';

import { addonName } from '../../host/addon.js';
import { dsh, environment, hostName, node, root, tarball } from '../../scripts/workbench.js';
import { hostFor } from './support/host.js';
import { background, bash, waitOnJob } from './support/model.js';

const PROFILE = 'sessions';
const { version } = JSON.parse(fs.readFileSync(join(root, 'package.json'), 'utf8'));

function scratch(test) {
  const folder = fs.mkdtempSync(join(tmpdir(), 'wait-guard-'));
  test.after(() => fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}

/** Someone with a new `DSH_HOME`, and a pnpm store that holds no earlier build. */
function newUser(test, env) {
  const folder = scratch(test);
  const home = join(folder, 'home');
  const own = { DSH_HOME: home, npm_config_store_dir: join(folder, 'store'), npm_config_audit: 'false' };
  const options = { cwd: folder, encoding: 'utf8', env: { ...env, ...own } };
  return {
    home,
    profileFolder: join(home, 'profiles', PROFILE),
    plugin(...args) {
      const { status, stdout, stderr } = spawnSync(...dsh('plugin', '--profile', PROFILE, ...args), options);
      return { status, output: stdout + stderr };
    },
  };
}

const assertSucceeded = ({ status, output }) => assert.equal(status, 0, output);

/** Hides each folder on the `PATH` that holds cargo, and puts links to its other programs in its place. */
function withoutRust(test) {
  const env = environment();
  const key = Object.keys(env).find((name) => name.toUpperCase() === 'PATH');
  const isRust = (file) => /^(cargo|rust)/.test(file);
  const folders = env[key].split(delimiter).map((folder) => {
    const files = fs.existsSync(folder) ? fs.readdirSync(folder) : [];
    if (!files.some(isRust)) return folder;
    const links = scratch(test);
    for (const file of files) if (!isRust(file)) fs.symlinkSync(resolve(folder, file), join(links, file));
    return links;
  });
  env[key] = folders.join(delimiter);
  assert.equal(spawnSync('cargo', ['-V'], { env }).error?.code, 'ENOENT');
  return env;
}

/**
 * Builds in the checkout's target folder, whose compiled dependencies save minutes. A source file is touched
 * afterwards, so that cargo does not mistake this build for the checkout's own.
 */
function sharingDependencies(test) {
  test.after(() => fs.utimesSync(join(root, 'src', 'lib.rs'), new Date(), new Date()));
  return environment({ CARGO_TARGET_DIR: resolve(root, process.env.CARGO_TARGET_DIR ?? 'target') });
}

/** Git's settings for the tests. Compressing an addon would only cost time. */
const GIT_SETTINGS = Object.entries({
  'user.name': 'Test',
  'user.email': 'test@example.invalid',
  'commit.gpgsign': 'false',
  'core.compression': '0',
});

function git(cwd, ...args) {
  const { status, stdout, stderr } = spawnSync('git', args, { cwd, encoding: 'utf8' });
  assert.equal(status, 0, stderr);
  return stdout.trim();
}

/** A new repository, or a clone of `origin`. */
function repository(test, origin) {
  const folder = scratch(test);
  git(folder, ...(origin ? ['clone', origin, '.'] : ['init', '--initial-branch=main']));
  for (const setting of GIT_SETTINGS) git(folder, 'config', ...setting);
  return folder;
}

/** Commits the working tree to a new repository, so that a shallow clone or an unsaved change is tested too. */
function sourceRepository(test) {
  const folder = repository(test);
  for (const file of git(root, 'ls-files', '-z', '--cached', '--others', '--exclude-standard').split('\0')) {
    if (file && fs.existsSync(join(root, file))) fs.cpSync(join(root, file), join(folder, file));
  }
  git(folder, 'add', '--all');
  git(folder, 'commit', '--message', 'Test');
  return folder;
}

/** A stand-in for the tarball of an earlier version, which holds these empty files. */
function oldTarball(test, files = ['native/old.node']) {
  const folder = scratch(test);
  fs.mkdirSync(join(folder, 'package', 'native'), { recursive: true });
  const manifest = { name: 'dsh-wait-guard', version: '0.1.0', dsh: { bundle: { patch: './cordis.patch.yml' } } };
  fs.writeFileSync(join(folder, 'package', 'package.json'), JSON.stringify(manifest));
  fs.writeFileSync(join(folder, 'package', 'cordis.patch.yml'), '[]');
  for (const file of files) fs.writeFileSync(join(folder, 'package', file), '');
  spawnSync('tar', ['-czf', 'old.tgz', 'package'], { cwd: folder });
  return join(folder, 'old.tgz');
}

function commitRelease(cwd, packed) {
  const { status, stderr } = spawnSync(node, [join(root, 'scripts', 'release-branch.js'), packed], {
    cwd,
    encoding: 'utf8',
  });
  return { status, output: stderr };
}

/** The command prints its version from the addon, so this also shows that the addon loads. */
const assertIsInstalled = (user) =>
  assert.equal(user.plugin('exec', 'wait-guard', '--version').output, `wait-guard ${version}\n`);

describe('the release branch', () => {
  it('installs and upgrades with no Rust, and the plugin then pauses a turn at a long wait', async (t) => {
    const [user, origin] = [newUser(t, withoutRust(t)), repository(t)];
    assertSucceeded(commitRelease(origin, oldTarball(t)));
    assertSucceeded(user.plugin('add', `git+${pathToFileURL(origin)}#release`));
    assertSucceeded(commitRelease(origin, tarball));
    const updated = user.plugin('update', 'dsh-wait-guard');
    assertSucceeded(updated);
    assert.doesNotMatch(updated.output, /build scripts|prepare/i);

    const installed = join(user.profileFolder, 'node_modules', 'dsh-wait-guard');
    const manifest = JSON.parse(fs.readFileSync(join(installed, 'package.json'), 'utf8'));
    assert.deepEqual([manifest.version, manifest.private, manifest.scripts], [version, undefined, undefined]);
    assert.ok(!fs.existsSync(join(installed, 'native', 'old.node')));

    const host = await (await hostFor(t, { whole: true, from: user.home })).boot();
    const session = await host.play([background(host.latch().command), waitOnJob(115_000)]);
    assert.match(session.results[1].text, /\[wait-guard\] .* the wait went on after this call/);
    assert.equal(host.stderr, '');
  });

  it("follows the remote's last release, is tagged once, and leaves the checkout alone", (t) => {
    const origin = repository(t);
    git(origin, 'commit', '--allow-empty', '--message', 'The last release');
    git(origin, 'branch', 'release');
    const clone = repository(t, origin);
    assert.match(commitRelease(clone, oldTarball(t, [])).output, /holds no compiled addon/);
    assertSucceeded(commitRelease(clone, oldTarball(t)));
    assert.equal(git(clone, 'status', '--short', '--branch'), '## main...origin/main');

    git(clone, 'push', '--atomic', 'origin', 'release', 'release-v0.1.0');
    assert.equal(git(origin, 'log', '--format=%s', 'release-v0.1.0'), 'Release 0.1.0\nThe last release');
    const again = commitRelease(clone, oldTarball(t));
    assert.deepEqual([again.status, /released already/.test(again.output)], [1, true]);
  });
});

it('the tarball replaces an old one that is gone, with no Rust, and its removal leaves only the settings', (t) => {
  const [user, old] = [newUser(t, withoutRust(t)), oldTarball(t)];
  assertSucceeded(user.plugin('add', old));
  fs.rmSync(old);
  const [patch, settings] = [join(user.profileFolder, 'cordis.patch.yml'), '- id: wait-guard\n  config: {}\n'];
  fs.writeFileSync(patch, settings);

  assertSucceeded(user.plugin('remove', 'dsh-wait-guard'));
  const added = user.plugin('add', tarball);
  assertSucceeded(added);
  assert.doesNotMatch(added.output, /build scripts|prepare/i);
  assertIsInstalled(user);

  assertSucceeded(user.plugin('remove', 'dsh-wait-guard'));
  assert.doesNotMatch(fs.readFileSync(join(user.profileFolder, 'package.json'), 'utf8'), /wait-guard/);
  assert.ok(!fs.existsSync(join(user.profileFolder, 'node_modules', 'dsh-wait-guard')));
  assert.equal(fs.readFileSync(patch, 'utf8'), settings);
});

// Only pnpm and the compiler take part in this, so one host is enough.
it("the source builds once pnpm is given the manual's lines", { skip: hostName !== 'rc.8' }, (t) => {
  const [user, source] = [newUser(t, sharingDependencies(t)), sourceRepository(t)];
  const [url, commit] = [pathToFileURL(source).href, git(source, 'rev-parse', 'HEAD')];
  const blocked = user.plugin('add', `git+${url}`);
  assert.notEqual(blocked.status, 0);
  assert.match(blocked.output, /ERR_PNPM_GIT_DEP_PREPARE_NOT_ALLOWED/);

  const manual = fs.readFileSync(join(root, 'docs', 'install.md'), 'utf8');
  const [, indent, lines] = /^( *)```yaml\n([^`]+)^ *```/m.exec(manual);
  const step = `\n${lines}`.replaceAll(`\n${indent}`, '\n').replace('GIT_URL', url).replace('COMMIT', commit);
  const workspace = join(user.profileFolder, 'pnpm-workspace.yaml');
  for (const named of [/"(.+)"/.exec(step)[1], workspace]) assert.ok(blocked.output.includes(named), blocked.output);
  fs.appendFileSync(workspace, step);
  assertSucceeded(user.plugin('add', `git+${url}`));
  assertIsInstalled(user);
});

describe('without a usable addon', { concurrency: true }, () => {
  const damages = {
    'built for another platform': {
      damage: (addon) => fs.renameSync(addon, join(addon, '..', 'aix-ppc64.node')),
      why: `has no addon for ${addonName()}`,
    },
    'not a library': { damage: (addon) => fs.writeFileSync(addon, 'not\na library\n'), why: 'does not load' },
    'cut short': { damage: (addon) => fs.truncateSync(addon, 100_000), why: 'does not load' },
  };
  for (const [name, { damage, why }] of Object.entries(damages)) {
    it(`the host works, and one line says why: ${name}`, async (t) => {
      const host = await hostFor(t);
      damage(join(host.profileFolder, 'node_modules', 'dsh-wait-guard', 'native', `${addonName()}.node`));
      await host.boot();
      const session = await host.play([bash('echo works'), background('sleep 1; echo built'), waitOnJob(115_000)]);
      assert.match(session.results[0].text, /works/);
      assert.match(session.results[2].text, /built\n\[status: completed/);
      assert.equal(await host.shutDown(), 0);
      assert.match(host.stderr, new RegExp(`^\\[wait-guard\\] not running: .*${why}.*install Rust.*\\.\\n$`));
    });
  }
});
