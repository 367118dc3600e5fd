// The settings, flags, exit codes and JSON of the `wait-guard` command, as 0.1.0 had them. See README.md.

import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, describe, it } from 'node:test';

import { root } from '../../scripts/workbench.js';

const here = join(root, 'tests', 'release');
const read = (...path) => JSON.parse(readFileSync(join(here, ...path), 'utf8'));
const home = mkdtempSync(join(tmpdir(), 'wait-guard-'));
after(() => rmSync(home, { recursive: true }));

function waitGuard(...args) {
  const options = { cwd: here, encoding: 'utf8', env: { DSH_HOME: home } };
  return spawnSync(process.execPath, [join(root, 'bin', 'wait-guard.js'), ...args], options);
}

let files = 0;
function file(text) {
  const path = join(home, `${++files}.yml`);
  writeFileSync(path, text);
  return path;
}

describe('settings', () => {
  const settings = Object.entries(read('settings.json'));

  function assertInEffect(text, values) {
    const { status, stdout } = waitGuard('check', file(text));
    assert.equal(status, 0, stdout);
    const lines = stdout.split('\n').map((line) => line.trim().split('  ')[0]);
    for (const [key, value] of Object.entries(values)) {
      assert.ok(lines.includes(`${key}: ${value === null ? 'unset' : JSON.stringify(value)}`), `${key} in ${stdout}`);
    }
  }

  it('keep their defaults', () => {
    assertInEffect('[]', Object.fromEntries(settings.map(([key, setting]) => [key, setting.default])));
  });

  it('take what they took, as a bare block or in a patch file', () => {
    const block = (index) => Object.fromEntries(settings.map(([key, { others }]) => [key, others.at(index)]));
    assertInEffect(JSON.stringify(block(0)), block(0));
    assertInEffect(`- id: wait-guard\n  config: ${JSON.stringify(block(-1))}\n`, block(-1));
  });
});

it("gives the package's version", () => {
  assert.equal(waitGuard('--version').stdout, `wait-guard ${read('..', '..', 'package.json').version}\n`);
});

describe('exit codes', () => {
  const codes = {
    0: {
      help: ['--help'],
      'a report': ['replay', 'sessions'],
      'some files skipped': ['replay', 'sessions', 'README.md'],
      'a config with a typo, in replay': ['replay', 'sessions', '--config', file('probeLimt: 2')],
    },
    1: {
      'a typo': ['check', file('probeLimt: 2')],
      'a bad value': ['check', file('probeLimit: often')],
      'an unreadable config': ['check', 'no-such.yml'],
      'every file skipped': ['replay', 'README.md'],
      'a config that would not load': ['replay', 'sessions', '--config', file('maxConsecutiveWakes: 1.5')],
    },
    2: { 'no command': [], 'an unknown flag': ['replay', '--no-such-flag'], 'no jobs': ['replay', '--jobs', '0'] },
  };
  for (const [code, runs] of Object.entries(codes)) {
    for (const [name, args] of Object.entries(runs)) {
      it(`${code} for ${name}`, () => assert.equal(waitGuard(...args).status, Number(code)));
    }
  }
});

describe('replay --json of the sessions that 0.1.0 wrote', () => {
  const released = read('sessions', 'replay.json');
  const replay = (...args) => JSON.parse(waitGuard('replay', '--json', ...args).stdout);
  const pick = (object, keys) => Object.fromEntries(keys.map((key) => [key, object[key]]));
  const typesOf = (object, like) => Object.keys(like).map((key) => `${key}: ${typeof object[key]}`);
  // What happened in a session is fixed. What the rules make of it may get better.
  const FACTS = ['id', 'format', 'kind', 'timed', 'turns', 'toolCalls', 'tokens', 'blockedWaitMs', 'warnings'];
  const FINDING = ['callId', 'rule', 'action', 'reason', 'turn', 'time'];

  it('has every field, and the same facts', () => {
    const { sessions, totals, skipped } = replay('sessions', 'README.md', '--jobs', '2');
    assert.deepEqual(
      sessions.map((session) => [pick(session, FACTS), typesOf(session, released.sessions[0])]),
      released.sessions.map((session) => [pick(session, FACTS), typesOf(session, session)]),
    );
    for (const key of Object.keys(released.totals)) {
      assert.equal(
        totals[key],
        sessions.reduce((sum, session) => sum + session[key], 0),
        key,
      );
    }
    assert.deepEqual([skipped.length, skipped[0].path, typeof skipped[0].reason], [1, 'README.md', 'string']);
  });

  it('finds the same refusals', () => {
    const { sessions } = replay('sessions');
    for (const [index, { findings }] of released.sessions.entries()) {
      for (const finding of findings.filter(({ action }) => action === 'refuse')) {
        const found = sessions[index].findings.find((it) => FINDING.every((key) => it[key] === finding[key]));
        assert.deepEqual(typesOf(found ?? {}, finding), typesOf(finding, finding), JSON.stringify(finding));
      }
    }
  });

  it('follows --config, and looks in DSH_HOME when given no path', () => {
    cpSync(join(here, 'sessions'), join(home, 'sessions'), { recursive: true });
    const rulesOf = ({ sessions }) => sessions.flatMap(({ findings }) => findings.map(({ rule }) => rule));
    assert.ok(rulesOf(replay()).includes('wait-budget'));
    assert.ok(!rulesOf(replay('--config', file('waitBudget: false'))).includes('wait-budget'));
  });
});
