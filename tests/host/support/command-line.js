// The `wait-guard` command of the installed package.

import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

import { dsh, environment, installedHome, node } from '../../../scripts/workbench.js';

const PACKAGE = join(installedHome, 'profiles', 'sessions', 'node_modules', 'dsh-wait-guard');

/** Runs the installed package's command on the host's own sessions folder. */
export function waitGuard(host, ...args) {
  const { bin } = JSON.parse(readFileSync(join(PACKAGE, 'package.json'), 'utf8'));
  const env = environment({ DSH_HOME: host.home });
  return spawnSync(node, [join(PACKAGE, bin['wait-guard']), ...args], { env, encoding: 'utf8' });
}

/** Runs it as a person does, who types `dsh plugin … exec wait-guard …` into a shell in the host's project. */
export function typeCommand(host, ...args) {
  const command = dsh('plugin', '--profile', host.profile, 'exec', 'wait-guard', ...args);
  const env = environment({ DSH_HOME: host.home, PWD: host.cwd });
  return spawnSync(...command, { cwd: host.cwd, env, encoding: 'utf8' });
}

/** The sessions that `replay --json` finds, all of which it must read whole. */
export function replay(host, ...args) {
  const { status, stdout, stderr } = waitGuard(host, 'replay', '--json', ...args);
  assert.deepEqual({ status, stderr }, { status: 0, stderr: '' });
  const { sessions, skipped } = JSON.parse(stdout);
  assert.deepEqual([...skipped, ...sessions.flatMap(({ warnings }) => warnings)], []);
  return sessions;
}
