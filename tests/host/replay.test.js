// Sessions recorded without the plugin are replayed, and compared with the same scripts run live.

import assert from 'node:assert/strict';
import { existsSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { before, describe, it } from 'node:test';

import { replay, typeCommand, waitGuard } from './support/command-line.js';
import { CAP_OF_THREE, Host, hostFor } from './support/host.js';
import { background, bash, delegate, program, readJob, say, times, waitOnJob } from './support/model.js';

const LONG_WAIT_MS = 115_000;

const refusedCalls = ({ findings }) =>
  findings.filter(({ action }) => action === 'refuse' || action === 'end-turn').map(({ callId }) => callId);

/** Ends the job once the wait is under way or, where there is a guard, once it has been judged. */
async function playWait(host, isGuarded, wait) {
  const job = host.latch();
  const session = await host.begin([background(job.command), wait]);
  if (isGuarded) await session.ended();
  else await session.until(({ events }) => events.some(({ data }) => data.name === 'job_output'));
  job.open();
  return session.ended(isGuarded ? 2 : 1);
}

const inProgram = (args) => (script) =>
  program(`return await tools.job_output(${JSON.stringify({ job_id: script.lastJob, ...args })})`);

const LOOPS = {
  'a long wait': (host, isGuarded) => playWait(host, isGuarded, waitOnJob(LONG_WAIT_MS)),
  'a long wait in a program': (host, isGuarded) =>
    playWait(host, isGuarded, inProgram({ wait: true, timeout_ms: LONG_WAIT_MS })),
  'polling a job': (host) => host.play([background(host.latch().command), ...times(6, readJob())]),
  'polling a job from programs': (host) => host.play([background(host.latch().command), ...times(6, inProgram())]),
  'polling a file': (host) => host.play([bash('echo building > build.log'), ...times(6, bash('tail -n 3 build.log'))]),
  'calls that do nothing': (host) => host.play(times(5, bash('true'))),
};

/** Plays each scenario in one host, and gives its live session beside its replay. */
async function record(options, scenarios) {
  const host = await Host.start(options);
  try {
    const played = [];
    for (const [name, play] of Object.entries(scenarios)) played.push([name, await play(host, options.plugin)]);
    await host.shutDown();
    const logs = replay(host);
    const withLog = ([name, session]) => [name, { session, log: logs.find(({ id }) => id === session.id) }];
    return { logs, report: waitGuard(host, 'replay').stdout, ...Object.fromEntries(played.map(withLog)) };
  } finally {
    await host.close();
  }
}

async function leaveChildRunning(host) {
  const child = host.script([bash(host.latch().command)]);
  return host.play([delegate(child, { label: 'audit' }), say('All done.')]);
}

/** The host wakes an agent three times in a row, and then no more. */
async function strandNotice(host) {
  const jobs = times(4).map(() => host.latch());
  const session = await host.play(jobs.map(({ command }) => background(command)));
  for (const [index, job] of jobs.entries()) {
    job.open();
    if (index < 3) await session.ended(index + 2);
  }
  await host.until(async () => (await session.state()).inbox.length > 0);
  return session;
}

describe('replay', () => {
  let bare, live;
  before(async () => {
    bare = await record({ plugin: false, rows: CAP_OF_THREE }, { ...LOOPS, leaveChildRunning, strandNotice });
    live = await record({ plugin: true }, LOOPS);
  });

  for (const name of Object.keys(LOOPS)) {
    it(`first refuses the call that the live plugin refuses: ${name}`, () => {
      const { session, log } = bare[name];
      assert.deepEqual(session.refusals, []);
      assert.equal(refusedCalls(log)[0], live[name].session.refusals[0].id);
      assert.equal(log.toolCalls, session.calls.length);
    });

    it(`finds the plugin's own refusals again in a log recorded with it: ${name}`, () => {
      const { session, log } = live[name];
      const refused = session.refusals.map(({ id }) => id);
      assert.deepEqual([...new Set(refusedCalls(log))], refused);
    });
  }

  it('counts the time of a wait, and the tokens of a loop', () => {
    const { session, log } = bare['a long wait'];
    assert.equal(log.blockedWaitMs, session.results[1].ms);
    assert.equal(bare['polling a file'].log.loopTokens, 3 * 1020);
  });

  it('counts as many refusals as the live plugin made', () => {
    for (const { session, log } of [live['a long wait'], live['polling a file'], live['polling a job']]) {
      assert.equal(log.guardDid.refusals, session.refusals.length);
    }
  });

  it('names a session by its title and folder', () => {
    const { session, log } = bare['a long wait'];
    assert.deepEqual([log.title, basename(log.cwd)], [session.script.prompt, 'project']);
  });

  it('finds a turn that ended with a child running', () => {
    const { findings, turnsWithChildrenRunning } = bare.leaveChildRunning.log;
    assert.equal(turnsWithChildrenRunning, 1);
    assert.deepEqual([findings.length, findings[0].action], [1, 'hold']);
    assert.match(findings[0].subject, /^audit/);
    assert.equal(bare.logs.filter(({ kind }) => kind === 'subagent').length, 1);
  });

  it('finds the notice that woke no one', () => {
    const { findings, turns } = bare.strandNotice.log;
    assert.deepEqual([turns, ...findings.map(({ action }) => action)], [4, 'wake']);
    assert.match(bare.report, /Finished jobs that woke no one +1\n/);
  });

  it('knows a headless run, where a long wait is right', async (test) => {
    const host = await hostFor(test, { profile: 'headless', plugin: false });
    assert.equal(await host.runHeadless(host.script([background('sleep 1'), waitOnJob(LONG_WAIT_MS)])), 0);
    const [{ kind, toolCalls, findings }] = replay(host);
    assert.deepEqual({ kind, toolCalls, findings }, { kind: 'headless', toolCalls: 2, findings: [] });
  });

  it("reads the web client's export, with its subagent, as it reads the stored logs", async (test) => {
    const host = await hostFor(test, { profile: 'web', plugin: false });
    await host.boot(['--no-open', '--port', '0']);
    const child = host.script(times(5, bash('tail -n 3 missing.log')));
    const session = await host.begin([delegate(child), say('Started.'), say('Heard.')]);
    await session.until(({ requests, status }) => requests.length === 3 && status === 'idle');
    await host.until(() => host.stdout.includes('http://'));
    // Late hosts print an address with a token, which they exchange for a cookie.
    const address = /http:\S+/.exec(host.stdout)[0];
    const cookies = (await fetch(address, { redirect: 'manual' })).headers.getSetCookie();
    const url = new URL(`/api/session.export?sessionId=${session.id}&includeDescendants=true`, address);
    const response = await fetch(url, {
      headers: { cookie: cookies.map((cookie) => cookie.split(';')[0]).join('; ') },
    });
    assert.equal(response.status, 200);
    const archive = join(host.folder, 'export.zip');
    writeFileSync(archive, await response.bytes());
    await host.shutDown();

    const byKind = (logs) =>
      Object.fromEntries(logs.map(({ kind, findings, requests }) => [kind, { findings, requests }]));
    const exported = byKind(replay(host, archive));
    assert.deepEqual(exported, byKind(replay(host)));
    assert.deepEqual([exported.interactive.requests, refusedCalls(exported.subagent)], [3, ['call-4', 'call-5']]);
  });

  it("works as the manual has it typed, with the person's folder and the profile's settings", async (test) => {
    const host = await hostFor(test, { config: { probeLimit: 7 } });
    const first = typeCommand(host, 'replay', '--since', '7d', '--html', 'replay.html');
    assert.deepEqual([first.status, existsSync(join(host.cwd, 'replay.html'))], [0, true], first.stderr);
    assert.match(first.stdout, /^There are no sessions yet/);
    assert.ok(first.stderr.includes(`wrote ${join(host.cwd, 'replay.html')}`), first.stderr);
    assert.match(JSON.parse(typeCommand(host, 'replay', '--json').stdout).settings, /sessions.cordis.patch.yml$/);

    writeFileSync(join(host.cwd, 'my.yml'), 'noopLimit: 9');
    assert.match(typeCommand(host, 'check', 'my.yml').stdout, /noopLimit: 9 /);
  });

  it("checks a profile's patch file, and passes the verdict on as its exit code", async (test) => {
    const host = await hostFor(test, { config: '{ probeLimit: often }' });
    const { status, stdout } = waitGuard(host, 'check', join(host.profileFolder, 'cordis.patch.yml'));
    assert.equal(status, 1);
    assert.match(stdout, /probeLimit must be a whole number/);
    assert.match(waitGuard(host, 'check').stdout, /sessions.cordis.patch.yml\n1 problem\n.*probeLimit must be/);
  });
});
