// The settings, flags, exit codes and JSON of the `wait-guard` command, as the releases had them. See README.md.

import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { after, describe, it } from 'node:test';

import { root } from '../../scripts/workbench.js';
import { pathIn, pinned, RELEASES } from './releases.js';

const here = join(root, 'tests', 'release');
const home = mkdtempSync(join(tmpdir(), 'wait-guard-'));
const FORCED = { recursive: true, force: true };
after(() => rmSync(home, FORCED));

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

const CHANGED_DEFAULTS = { headlessExitCode: 3, locale: 'auto' };

describe('settings', () => {
  const settings = RELEASES.flatMap((release) => Object.entries(pinned(release, 'settings.json')));

  function assertInEffect(text, values) {
    const { status, stdout } = waitGuard('check', file(text));
    assert.equal(status, 0, stdout);
    const lines = stdout.split('\n').map((line) => line.trim().split('  ')[0]);
    for (const [key, value] of Object.entries(values)) {
      assert.ok(lines.includes(`${key}: ${value === null ? 'unset' : JSON.stringify(value)}`), `${key} in ${stdout}`);
    }
  }

  it('keep their defaults', () => {
    const defaults = Object.fromEntries(settings.map(([key, setting]) => [key, setting.default]));
    assertInEffect('[]', { ...defaults, ...CHANGED_DEFAULTS });
  });

  it('take what they took, as a bare block or in a patch file', () => {
    const block = (index) =>
      Object.fromEntries(settings.map(([key, { others }]) => [key, others.at(index) ?? others[0]]));
    for (const index of [0, 1]) assertInEffect(JSON.stringify(block(index)), block(index));
    assertInEffect(`- id: wait-guard\n  config: ${JSON.stringify(block(-1))}\n`, block(-1));
  });
});

it("gives the package's version", () => {
  const { version } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  assert.equal(waitGuard('--version').stdout, `wait-guard ${version}\n`);
});

describe('exit codes', () => {
  const sessions = pathIn('0.1.0', 'sessions');
  const codes = {
    0: {
      help: ['--help'],
      'a report': ['replay', sessions],
      'some files skipped': ['replay', sessions, 'README.md'],
      'a config with a typo, in replay': ['replay', sessions, '--config', file('probeLimt: 2')],
    },
    1: {
      'a typo': ['check', file('probeLimt: 2')],
      'a bad value': ['check', file('probeLimit: often')],
      'an unreadable config': ['check', 'no-such.yml'],
      'every file skipped': ['replay', 'README.md'],
      'a config that would not load': ['replay', sessions, '--config', file('maxConsecutiveWakes: 1.5')],
      'a page that cannot be written': ['replay', sessions, '--html', join(file(''), 'replay.html')],
    },
    2: {
      'no command': [],
      'an unknown flag': ['replay', '--no-such-flag'],
      'no jobs': ['replay', '--jobs', '0'],
      'no date': ['replay', '--since', 'lately'],
    },
  };
  for (const [code, runs] of Object.entries(codes)) {
    for (const [name, args] of Object.entries(runs)) {
      it(`${code} for ${name}`, () => assert.equal(waitGuard(...args).status, Number(code)));
    }
  }
});

/** No release promised an order of the sessions. */
const sorted = (report) => ({
  ...report,
  sessions: report.sessions.toSorted((a, b) => b.format - a.format || a.id.localeCompare(b.id)),
});
const replay = (...args) => sorted(JSON.parse(waitGuard('replay', '--json', ...args).stdout));
const pick = (object, keys) => Object.fromEntries(keys.map((key) => [key, object[key]]));
const typesOf = (object, like) => Object.keys(like).map((key) => `${key}: ${typeof object[key]}`);
const sum = (sessions, figure) => sessions.reduce((total, session) => total + figure(session), 0);

// What happened in a session is fixed. What the rules make of it may get better.
const FIRST_FACTS = ['id', 'format', 'kind', 'timed', 'turns', 'toolCalls', 'tokens', 'blockedWaitMs', 'warnings'];
const LATER_FACTS = [...FIRST_FACTS, 'turnMs', 'foregroundMs'];
const FACTS = { '0.1.0': FIRST_FACTS, '0.2.0': LATER_FACTS, '0.3.0': LATER_FACTS };
const FINDING = ['callId', 'rule', 'action', 'reason', 'turn', 'time'];

for (const release of RELEASES) {
  describe(`replay --json of the sessions that ${release} wrote`, () => {
    const [folder, released] = [pathIn(release, 'sessions'), sorted(pinned(release, 'sessions', 'replay.json'))];

    it('has every field, and the same facts', () => {
      const { sessions, totals, skipped } = replay(folder, 'README.md', '--jobs', '2');
      assert.deepEqual(
        sessions.map((session) => [pick(session, FACTS[release]), typesOf(session, released.sessions[0])]),
        released.sessions.map((session) => [pick(session, FACTS[release]), typesOf(session, session)]),
      );
      assert.deepEqual(typesOf(totals, released.totals), typesOf(released.totals, released.totals));
      const isFigure = (key) => typeof released.sessions[0][key] === 'number';
      for (const key of Object.keys(released.totals).filter(isFigure)) {
        assert.equal(
          totals[key],
          sum(sessions, (session) => session[key]),
          key,
        );
      }
      assert.deepEqual(
        [skipped.length, basename(skipped[0].path), typeof skipped[0].reason],
        [1, 'README.md', 'string'],
      );
    });

    it('finds the same refusals, with a pause in place of a refused wait', () => {
      const { sessions } = replay(folder);
      for (const [index, { findings }] of released.sessions.entries()) {
        for (const refusal of findings.filter(({ action }) => action === 'refuse')) {
          const finding = refusal.rule === 'wait-budget' ? { ...refusal, action: 'pause-turn' } : refusal;
          const found = sessions[index].findings.find((it) => FINDING.every((key) => it[key] === finding[key]));
          assert.deepEqual(typesOf(found ?? {}, finding), typesOf(finding, finding), JSON.stringify(finding));
        }
      }
    });
  });
}

it('replay follows --config, and looks in DSH_HOME when given no path', () => {
  cpSync(pathIn('0.1.0', 'sessions'), join(home, 'sessions'), { recursive: true });
  const rulesOf = ({ sessions }) => sessions.flatMap(({ findings }) => findings.map(({ rule }) => rule));
  assert.ok(rulesOf(replay()).includes('wait-budget'));
  assert.ok(!rulesOf(replay('--config', file('waitBudget: false'))).includes('wait-budget'));
});

describe('what 0.2.0 added to the command', () => {
  // In session-2 the guard stopped two turns. In session-3 it only observed a call that was made ten times.
  const folder = pathIn('0.2.0', 'sessions', 'rc.8');

  it('says what the guard did, in the sessions where it acted', () => {
    const { sessions, totals } = replay(folder);
    const [acted, observed] = ['session-2', 'session-3'].map((id) => sessions.find((session) => session.id === id));
    assert.deepEqual([acted.guarded, acted.guardDid.stoppedTurns, acted.netRequests], [true, 2, 0]);
    assert.deepEqual([observed.guarded, observed.requests], [false, 11]);
    assert.equal(totals.guardedSessions, sessions.filter(({ guarded }) => guarded).length);
    for (const key of ['refusals', 'stoppedTurns', 'hints', 'messages']) {
      assert.ok(acted.guardDid[key] > 0, key);
      assert.deepEqual([observed.guardDid[key], totals.guardDid[key]], [0, acted.guardDid[key]], key);
    }
  });

  it('suggests a setting, with its whole value and a reason', () => {
    const { value, reason } = replay(folder).suggestions.find(({ key }) => key === 'exemptTools');
    assert.deepEqual([value, typeof reason], [['mcp__queue__take'], 'string']);
  });

  it('takes a date, a time or a span after --since', () => {
    const { findings } = pinned('0.2.0', 'sessions', 'replay.json').sessions.at(-1);
    const callsSince = (when) => replay(folder, '--since', when).totals.toolCalls;
    const all = replay(folder).totals.toolCalls;
    assert.deepEqual(['2020-03-01', '2020-03-01T09:00', '5000w'].map(callsSince), [all, all, all]);
    // That finding is about the eighth of the last session's ten calls.
    assert.equal(callsSince(new Date(findings[1].time).toISOString()), 3);
  });

  it('writes a page with --html', () => {
    const page = join(home, 'replay.html');
    assert.equal(waitGuard('replay', folder, '--html', page).status, 0);
    assert.match(readFileSync(page, 'utf8'), /^<!doctype html>[^]*mcp__queue__take/i);
  });

  it('checks every profile when it is given no file', (t) => {
    const profiles = join(home, 'profiles');
    t.after(() => rmSync(profiles, { recursive: true }));
    const checkWith = (profile, config) => {
      mkdirSync(join(profiles, profile), { recursive: true });
      writeFileSync(join(profiles, profile, 'cordis.patch.yml'), `- id: wait-guard\n  config: ${config}\n`);
      return waitGuard('check').status;
    };
    assert.deepEqual([checkWith('web', '{probeLimit: 2}'), checkWith('headless', '{probeLimt: 2}')], [0, 1]);
  });
});

describe('what 0.3.0 added to the command', () => {
  for (const host of ['rc.8', '0.2']) {
    it(`checks the values that its card saved on host ${host}`, (t) => {
      t.after(() => ['profiles', 'storages', 'settings.yaml'].forEach((name) => rmSync(join(home, name), FORCED)));
      mkdirSync(join(home, 'profiles', 'web'), { recursive: true });
      writeFileSync(join(home, 'profiles', 'web', 'cordis.patch.yml'), '[]');
      cpSync(pathIn('0.3.0', 'home', host), home, { recursive: true });
      const { status, stdout } = waitGuard('check');
      assert.equal(status, 0, stdout);
      for (const value of [/longWaits: "?hold/, /checkInMs: 45000/]) assert.match(stdout, value);
    });
  }
});
