// Commits a release's tarball to the branch `release`: `node scripts/release-branch.js TARBALL`.
//
// People install plugins from git, but the source needs Rust and a build that pnpm blocks. The branch holds the
// packed files with their compiled addons instead. The commit is also tagged `release-vVERSION`, so that a version
// can be chosen. This works in the repository of the current folder, leaves its checkout alone and pushes nothing.

import { spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const BRANCH = 'release';

/**
 * Gives what a command printed, and throws if it fails.
 * @param {string} command
 * @param {string[]} args
 * @param {import('node:child_process').SpawnSyncOptions} [options]
 */
function run(command, args, options) {
  const { status, stdout, stderr, error } = spawnSync(command, args, { ...options, encoding: 'utf8' });
  if (status !== 0) throw new Error(`${command} ${args[0]} failed: ${error?.message ?? stderr.trim()}`);
  return stdout.trim();
}

/**
 * The commit that a ref names, or an empty text if there is no such ref.
 * @param {string} ref
 */
const commitAt = (ref) => run('git', ['for-each-ref', '--format=%(objectname)', ref]);

/**
 * Unpacks the tarball into `scratch`, as a package that installs from git without running anything.
 * @param {string} tarball
 * @param {string} scratch
 * @returns {{folder: string, version: string}}
 */
function unpack(tarball, scratch) {
  run('tar', ['-xzf', '-'], { cwd: scratch, input: readFileSync(tarball) });
  const folder = join(scratch, 'package');
  if (!readdirSync(folder, { recursive: true }).some((path) => String(path).endsWith('.node'))) {
    throw new Error(`${tarball} holds no compiled addon.`);
  }
  const manifest = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  // pnpm would run `prepare`, and the other scripts name files that are not packed.
  delete manifest.scripts;
  // The plugin market skips a private package.
  delete manifest.private;
  writeFileSync(join(folder, 'package.json'), `${JSON.stringify(manifest, null, 2)}\n`);
  return { folder, version: manifest.version };
}

/**
 * Stores a folder's files in the repository, and gives the id of their tree.
 * @param {string} folder
 * @param {string} index a file to use in place of the checkout's own index
 */
function writeTree(folder, index) {
  const repository = run('git', ['rev-parse', '--absolute-git-dir']);
  const env = { ...process.env, GIT_DIR: repository, GIT_WORK_TREE: folder, GIT_INDEX_FILE: index };
  run('git', ['add', '--all', '--force'], { cwd: folder, env });
  return run('git', ['write-tree'], { cwd: folder, env });
}

/**
 * @param {string} tarball
 * @param {string} scratch
 */
function commitRelease(tarball, scratch) {
  const { folder, version } = unpack(tarball, scratch);
  const tag = `${BRANCH}-v${version}`;
  if (commitAt(`refs/tags/${tag}`)) throw new Error(`${version} is released already: the tag ${tag} exists.`);
  // Each release follows the one before, so that the push needs no force and no commit in a lockfile is lost.
  const parent = commitAt(`refs/heads/${BRANCH}`) || commitAt(`refs/remotes/origin/${BRANCH}`);
  const tree = writeTree(folder, join(scratch, 'index'));
  const commit = run('git', ['commit-tree', tree, ...(parent ? ['-p', parent] : []), '-m', `Release ${version}`]);
  run('git', ['branch', '--force', BRANCH, commit]);
  run('git', ['update-ref', `refs/tags/${tag}`, commit]);
  console.log(`Committed ${version}. To publish it: git push --atomic origin ${BRANCH} ${tag}`);
}

const tarballs = process.argv.slice(2);
if (tarballs.length !== 1) {
  console.error('Name one tarball: node scripts/release-branch.js TARBALL');
  process.exit(2);
}
const scratch = mkdtempSync(join(tmpdir(), 'wait-guard-'));
try {
  commitRelease(tarballs[0], scratch);
} catch (error) {
  console.error(/** @type {Error} */ (error).message);
  process.exitCode = 1;
} finally {
  rmSync(scratch, { recursive: true });
}
