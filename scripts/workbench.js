// Sets up Node 22, pnpm, the linters and the real host in the ignored `.host` folder.

import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { cpSync, existsSync, mkdtempSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('..', import.meta.url));
const bench = join(root, '.host');
const isWindows = process.platform === 'win32';

export const tools = join(bench, 'tools', 'node_modules');
export const node = join(tools, 'node', 'bin', isWindows ? 'node.exe' : 'node');
export const tarball = join(bench, 'dsh-wait-guard.tgz');

/** 0.1.0-rc.8 comes from npm. The others are executables, from their makers' Python wheels. */
export const HOSTS = ['rc.8', '0.1.2', '0.1.5', '0.2'];
export const hostName = process.env.WAIT_GUARD_HOST ?? 'rc.8';
export const isHost02 = hostName === '0.2';
const isWheel = hostName !== 'rc.8';
const suffix = isWheel ? `-${hostName}` : '';
export const dshPackage = join(bench, 'dsh', 'node_modules', '@deepseek-ai', 'dsh');
/** A `DSH_HOME` whose profiles have the plugin installed, for tests to copy. */
export const installedHome = join(bench, `home${suffix}`);
const PROFILES = ['sessions', 'headless', 'web'];

/**
 * The program and the arguments that run `dsh`.
 * @param {string[]} args
 * @returns {[string, string[]]}
 */
export function dsh(...args) {
  if (!isWheel) return [node, [join(dshPackage, 'lib', 'bin.js'), ...args]];
  const folder = join(bench, `dsh${suffix}`, 'deepseek_harness_runtime', 'runtime');
  const executable = readdirSync(folder).find((file) => /-runtime-.*64(\.exe)?$/.test(file));
  return [join(folder, String(executable)), args];
}

/**
 * The environment of everything that the workbench runs. The host reports to no one.
 * @param {Record<string, string>} [extra]
 * @returns {NodeJS.ProcessEnv}
 */
export function environment(extra = {}) {
  const pathKey = Object.keys(process.env).find((key) => key.toUpperCase() === 'PATH') ?? 'PATH';
  const path = [dirname(node), join(tools, '.bin'), process.env[pathKey]].join(delimiter);
  return { ...process.env, [pathKey]: path, DSH_TELEMETRY_DISABLED: '1', ...extra };
}

/**
 * Runs a command to its end, and exits if it fails.
 * @param {string} command
 * @param {string[]} args
 * @param {{cwd?: string, env?: Record<string, string>, quiet?: boolean}} [options] `quiet` prints only a failure
 */
export function run(command, args, { cwd = root, env, quiet = false } = {}) {
  // On Windows npm is a batch file, which only a shell can start.
  const shell = isWindows && command === 'npm';
  const words = shell ? args.map((arg) => `"${arg}"`) : args;
  const done = spawnSync(command, words, { cwd, shell, env: environment(env), stdio: quiet ? 'pipe' : 'inherit' });
  if (done.status === 0) return;
  console.error(`${done.stdout ?? ''}${done.stderr ?? ''}${done.error ?? ''}\nFailed: ${command} ${args.join(' ')}`);
  process.exit(1);
}

/**
 * Installs a copy of one of the packages under `tests/`, unless it is there already.
 * @param {string} source
 * @param {string} name
 * @param {(cwd: string) => void} install
 */
function installOnce(source, name, install) {
  const [from, to] = [join(root, source), join(bench, name)];
  const hash = createHash('sha256');
  for (const file of readdirSync(from).sort()) hash.update(readFileSync(join(from, file)));
  const [stamp, digest] = [join(to, 'installed'), hash.digest('hex')];
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === digest) return;
  console.error(`Installing ${source} into .host/${name}`);
  rmSync(to, { recursive: true, force: true });
  cpSync(from, to, { recursive: true });
  install(to);
  writeFileSync(stamp, digest);
}

export function installTools() {
  installOnce('tests/tools', 'tools', (cwd) => run('npm', ['ci'], { cwd, quiet: true }));
}

export function installHost() {
  if (isWheel) {
    const pip = ['-m', 'pip', 'install', '--no-compile', '--target', '.', '--requirement', 'requirements.txt'];
    installOnce(`tests/host/dsh${suffix}`, `dsh${suffix}`, (cwd) =>
      run(isWindows ? 'py' : 'python3', pip, { cwd, quiet: true }),
    );
  } else {
    const pnpm = [join(tools, 'pnpm', 'bin', 'pnpm.cjs'), 'install', '--frozen-lockfile'];
    installOnce('tests/host/dsh', 'dsh', (cwd) => run(node, pnpm, { cwd, quiet: true }));
  }
}

/** Packs the package with the addon that is in `native/`. */
export function packPlugin() {
  const packed = mkdtempSync(join(bench, 'packed-'));
  run('npm', ['pack', '--ignore-scripts', '--pack-destination', packed], { quiet: true });
  renameSync(join(packed, readdirSync(packed)[0]), tarball);
  rmSync(packed, { recursive: true });
}

export function buildAddon() {
  run(node, [join('scripts', 'build.js')]);
}

/** Installs the tarball into the real host the way that users do. */
function addToProfiles() {
  console.error(`Installing the plugin into host ${hostName}`);
  rmSync(installedHome, { recursive: true, force: true });
  for (const profile of PROFILES) {
    run(...dsh('plugin', '--profile', profile, 'add', tarball), { env: { DSH_HOME: installedHome }, quiet: true });
  }
}

/** Builds the plugin, and installs it afresh. */
export function installPlugin() {
  installTools();
  installHost();
  buildAddon();
  packPlugin();
  addToProfiles();
}

/** Copies the package's files over the installed ones, so that pnpm runs only the first time. */
export function refreshPlugin() {
  installHost();
  const copies = PROFILES.map((profile) => join(installedHome, 'profiles', profile, 'node_modules', 'dsh-wait-guard'));
  if (!copies.every(existsSync)) {
    if (!existsSync(tarball)) packPlugin();
    addToProfiles();
  }
  const { files } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  for (const copy of copies) {
    rmSync(copy, { recursive: true });
    for (const file of [...files, 'package.json']) cpSync(join(root, file), join(copy, file), { recursive: true });
  }
}
