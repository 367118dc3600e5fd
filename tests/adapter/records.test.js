// The program that gets alerts and the file that gets decisions, when they work and when they do not.

import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, describe, it } from 'node:test';
import { promisify } from 'node:util';

import { hostFor } from './support/fake-host.js';

const folder = mkdtempSync(join(tmpdir(), 'wait-guard-'));
after(() => rmSync(folder, { recursive: true }));

const POSIX_ONLY = { skip: process.platform === 'win32' };
const linesIn = (path) => (existsSync(path) ? readFileSync(path, 'utf8').split('\n').slice(0, -1) : []);

/** The real timer, which a test that mocks the clock still needs. */
const pause = promisify(setTimeout);

async function until(condition) {
  for (const deadline = Date.now() + 180_000; !condition(); await pause(5))
    assert.ok(Date.now() < deadline, `${condition}`);
}

/** Gives the results of the calls in a turn that the guard stops. */
async function stopTurn(host, command = 'tail build.log') {
  const agent = host.agent({ cwd: '/project' });
  const results = [];
  for (let look = 0; look < 6; look++) results.push(await host.call(agent, 'bash', { command }));
  await host.serial('agent/turn-stopping', { agent, turn: 1, signal: agent.signal });
  return results.map(({ text, isError }) => ({ text, isError }));
}

const hostWith = (test, config) => hostFor(test, 'rc.8', { closingAnswer: false, ...config });

describe('alertCommand', () => {
  it('gets its arguments as they are, with no shell between', async (t) => {
    const [path, odd] = [join(folder, 'arguments'), ['', '$HOME; *', 'two words']];
    const script = 'fs.writeFileSync(process.argv[1], JSON.stringify(process.argv.slice(2)) + "\\n")';
    await stopTurn(hostWith(t, { alertCommand: [process.execPath, '-e', script, path, ...odd] }));
    await until(() => linesIn(path).length === 1);
    assert.deepEqual(JSON.parse(linesIn(path)[0]), odd);
  });

  it('is killed after ten seconds, and no turn waits for it', async (t) => {
    t.mock.timers.enable({ apis: ['setTimeout'] });
    const host = hostWith(t, { alertCommand: [process.execPath, '-e', 'setInterval(() => {}, 1000)'] });
    await stopTurn(host);
    t.mock.timers.tick(10_000);
    await until(() => host.stderr.includes('[wait-guard] alertCommand failed: it was still running after 10 s'));
  });

  it('is killed together with the programs that it started', POSIX_ONLY, async (t) => {
    t.mock.timers.enable({ apis: ['setTimeout'] });
    const path = join(folder, 'grandchild');
    await stopTurn(hostWith(t, { alertCommand: ['sh', '-c', 'sleep 200 & echo $! > "$0"; wait', path] }));
    await until(() => linesIn(path).length === 1);
    // A killed process stays listed as a zombie until it is reaped.
    const isRunning = () => /^\s*[^Z\s]/.test(spawnSync('ps', ['-o', 'stat=', '-p', linesIn(path)[0]]).stdout);
    assert.ok(isRunning());
    t.mock.timers.tick(10_000);
    await until(() => !isRunning());
  });

  it('must be a list', (t) => {
    assert.match(hostWith(t, { alertCommand: 'notify-send hi' }).stderr[0], /a list of a program and its arguments/);
  });
});

describe('decisionLog', () => {
  it('keeps whole lines in order when two hosts share it, and is for its owner only', POSIX_ONLY, async (t) => {
    const decisionLog = join(folder, 'shared.jsonl');
    await Promise.all(['a', 'b'].map((name) => stopTurn(hostWith(t, { decisionLog }), `tail ${name}.log`)));
    await until(() => linesIn(decisionLog).length === 8);
    const records = linesIn(decisionLog).map((line) => JSON.parse(line));
    for (const name of ['a', 'b']) {
      const own = records.filter(({ subject }) => subject === `bash tail ${name}.log`).map(({ action }) => action);
      assert.deepEqual(own, ['hint', 'refuse', 'refuse', 'end-turn']);
    }
    assert.equal(statSync(decisionLog).mode & 0o777, 0o600);
  });

  it('does not hang on a pipe that no one reads', POSIX_ONLY, async (t) => {
    const decisionLog = join(folder, 'pipe');
    execFileSync('mkfifo', [decisionLog]);
    const host = hostWith(t, { decisionLog });
    await stopTurn(host);
    await until(() => host.stderr.length > 0);
    assert.match(host.stderr[0], /decisionLog failed: ENXIO/);
  });
});

for (const [name, config, cause] of [
  ['a missing program', { alertCommand: [join(folder, 'missing')] }, /alertCommand failed: spawn .* ENOENT/],
  [
    'a failing program',
    { alertCommand: [process.execPath, '-e', 'process.exit(3)'] },
    /alertCommand failed: .* code 3/,
  ],
  ['a missing folder', { decisionLog: join(folder, 'missing', 'log') }, /decisionLog failed: ENOENT/],
]) {
  it(`reports ${name} once by the setting's name, and changes no session`, async (t) => {
    const expected = await stopTurn(hostWith(t, {}));
    const host = hostWith(t, config);
    for (let turn = 0; turn < 2; turn++) assert.deepEqual(await stopTurn(host), expected);
    const isAtWork = (resource) => /^(ProcessWrap|FSReq)/.test(resource);
    await until(() => host.stderr.length > 0 && !process.getActiveResourcesInfo().some(isAtWork));
    assert.equal(host.stderr.length, 1);
    assert.match(host.stderr[0], cause);
  });
}
