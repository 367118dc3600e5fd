// Follows docs/install.md in the real host, outside the checkout.

import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { describe, it } from 'node:test';
import { pathToFileURL } from 'node:url';

import { addonName } from '../../host/addon.js';
import { RELEASE_TARGETS } from '../../scripts/platforms.js';
import { dsh, environment, hostName, root, tarball } from '../../scripts/workbench.js';
import { hostFor } from './support/host.js';
import { background, bash, waitOnJob } from './support/model.js';

const PROFILE = 'sessions';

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

/** Sharing compiled dependencies saves minutes, but cargo must not then take this build for the checkout's. */
function sharingDependencies(test) {
  test.after(() => fs.utimesSync(join(root, 'src', 'lib.rs'), new Date(), new Date()));
  return environment({ CARGO_TARGET_DIR: resolve(root, process.env.CARGO_TARGET_DIR ?? 'target') });
}

function withPrebuiltAddon(test) {
  const folder = scratch(test);
  for (const name of Object.keys(RELEASE_TARGETS)) fs.writeFileSync(join(folder, `${name}.node`), '');
  fs.cpSync(join(root, 'native'), folder, { recursive: true });
  return environment({ WAIT_GUARD_PREBUILT: folder });
}

/** Commits the working tree to a new repository, so that a shallow clone or an unsaved change is tested too. */
function repository(test) {
  const folder = scratch(test);
  const git = (cwd, ...args) => {
    const { status, stdout, stderr } = spawnSync('git', args, { cwd, encoding: 'utf8' });
    assert.equal(status, 0, stderr);
    return stdout;
  };
  for (const file of git(root, 'ls-files', '-z', '--cached', '--others', '--exclude-standard').split('\0')) {
    if (file && fs.existsSync(join(root, file))) fs.cpSync(join(root, file), join(folder, file));
  }
  const author = ['user.name=Test', 'user.email=test@example.invalid', 'commit.gpgsign=false'];
  git(folder, 'init');
  git(folder, 'add', '--all');
  git(folder, ...author.flatMap((setting) => ['-c', setting]), 'commit', '--message', 'Test');
  return { url: pathToFileURL(folder).href, commit: git(folder, 'rev-parse', 'HEAD').trim() };
}

/** Sees pnpm block the build, allows it with the manual's own lines, and adds the repository again. */
function addFromGit(user, { url, commit }) {
  const blocked = user.plugin('add', `git+${url}`);
  assert.notEqual(blocked.status, 0);
  assert.match(blocked.output, /ERR_PNPM_GIT_DEP_PREPARE_NOT_ALLOWED/);

  const manual = fs.readFileSync(join(root, 'docs', 'install.md'), 'utf8');
  const [, indent, lines] = /^( *)```yaml\n([^`]+)^ *```/m.exec(manual);
  const step = `\n${lines}`.replaceAll(`\n${indent}`, '\n').replace('GIT_URL', url).replace('COMMIT', commit);
  const workspace = join(user.profileFolder, 'pnpm-workspace.yaml');
  for (const named of [/".+"/.exec(step)[0], workspace]) assert.ok(blocked.output.includes(named), blocked.output);
  fs.appendFileSync(workspace, step);
  return user.plugin('add', `git+${url}`);
}

async function assertRefusesLongWait(test, user) {
  const host = await (await hostFor(test, { from: user.home })).boot();
  const session = await host.play([background(host.latch().command), waitOnJob(115_000)]);
  assert.match(session.results[1].text, /\[wait-guard\] Wait refused/);
  assert.equal(host.stderr, '');
}

describe('the tarball', () => {
  it('installs with no Rust, and refuses a long wait', async (t) => {
    const user = newUser(t, withoutRust(t));
    const added = user.plugin('add', tarball);
    assertSucceeded(added);
    assert.doesNotMatch(added.output, /build scripts|prepare/i);
    await assertRefusesLongWait(t, user);
  });

  it('replaces an old version whose tarball is gone, and keeps the settings', (t) => {
    const [user, folder] = [newUser(t, environment()), scratch(t)];
    const old = join(folder, 'old.tgz');
    fs.mkdirSync(join(folder, 'package'));
    fs.writeFileSync(join(folder, 'package', 'package.json'), '{"name": "dsh-wait-guard", "version": "0.1.0"}');
    spawnSync('tar', ['-czf', old, 'package'], { cwd: folder });
    assertSucceeded(user.plugin('add', old));
    fs.rmSync(old);
    const [patch, settings] = [join(user.profileFolder, 'cordis.patch.yml'), '- id: wait-guard\n  config: {}\n'];
    fs.writeFileSync(patch, settings);

    assertSucceeded(user.plugin('remove', 'dsh-wait-guard'));
    assertSucceeded(user.plugin('add', tarball));
    const { version } = JSON.parse(fs.readFileSync(join(root, 'package.json'), 'utf8'));
    assert.equal(user.plugin('exec', 'wait-guard', '--version').output, `wait-guard ${version}\n`);
    assert.ok(fs.readFileSync(join(root, 'docs', 'install.md'), 'utf8').includes(`dsh-wait-guard-${version}.tgz`));
    assert.equal(fs.readFileSync(patch, 'utf8'), settings);
  });

  it('is removed without a trace in the profile', (t) => {
    const user = newUser(t, environment());
    assertSucceeded(user.plugin('add', tarball));
    assertSucceeded(user.plugin('remove', 'dsh-wait-guard'));
    assert.doesNotMatch(fs.readFileSync(join(user.profileFolder, 'package.json'), 'utf8'), /wait-guard/);
    assert.ok(!fs.existsSync(join(user.profileFolder, 'node_modules', 'dsh-wait-guard')));
  });
});

describe('a git URL', () => {
  it('builds once pnpm is told to allow it, and refuses a long wait', async (t) => {
    // The compiler's part is the same in every host.
    const user = newUser(t, hostName === 'rc.8' ? sharingDependencies(t) : withPrebuiltAddon(t));
    assertSucceeded(addFromGit(user, repository(t)));
    await assertRefusesLongWait(t, user);
  });

  it('says what to install when there is no Rust', (t) => {
    const { status, output } = addFromGit(newUser(t, withoutRust(t)), repository(t));
    assert.notEqual(status, 0);
    assert.match(output, /To build dsh-wait-guard, install Rust/);
  });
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
