// Sessions recorded without the plugin are replayed, and compared with the same scripts run live.

import assert from 'node:assert/strict';
import { existsSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { before, describe, it } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';

import { isHost02 } from '../../scripts/workbench.js';
import { replay, typeCommand, waitGuard } from './support/command-line.js';
import { CAP_OF_THREE, Host, hostFor } from './support/host.js';
import { background, bash, delegate, program, readJob, say, times, waitOnJob } from './support/model.js';

const LONG_WAIT_MS = 115_000;
/** A queued message moves a command after this long. */
const CONFIG = { perCallMaxMs: 2000 };
/** As users have it on host 0.2. A subagent that cannot delegate may get no section in its system prompt. */
const NO_GRANDCHILDREN = isHost02 ? [{ id: 'subagent', config: { maxDepth: 1 } }] : [];

const callsThatGot = ({ findings }, ...actions) =>
  findings.filter(({ action }) => actions.includes(action)).map(({ callId }) => callId);
const refusedCalls = (log) => callsThatGot(log, 'refuse', 'end-turn');

/** Ends the job once the wait is under way or, where there is a guard, once it has ended the turn. */
async function playWait(host, isGuarded, wait) {
  const job = host.latch();
  const session = await host.begin([background(job.command), wait]);
  if (isGuarded) await session.ended();
  else await session.until(({ events }) => events.some(({ data }) => data.name === 'job_output'));
  job.open();
  return session.ended(isGuarded ? 2 : 1);
}

const longWait = (host, isGuarded) => playWait(host, isGuarded, waitOnJob(LONG_WAIT_MS));

const inProgram = (args) => (script) =>
  program(`return await tools.job_output(${JSON.stringify({ job_id: script.lastJob, ...args })})`);

const LOOPS = {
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
    writeFileSync(join(host.folder, 'config'), JSON.stringify(CONFIG));
    const logs = replay(host, '--config', join(host.folder, 'config'));
    const withLog = ([name, session]) => [name, { session, log: logs.find(({ id }) => id === session.id) }];
    const report = waitGuard(host, 'replay').stdout;
    return { logs, report, ...Object.fromEntries(played.map(withLog)) };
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

/** The person's message waits for the next turn, behind a command that runs for longer than `perCallMaxMs`. */
async function queueBehindCommand(host) {
  const job = host.latch();
  const session = await host.begin([bash(job.command), say('Built.'), say('All the way.')]);
  await session.until(({ calls }) => calls.length > 0);
  await session.followup('How far is it?');
  await sleep(3500);
  job.open();
  return session.ended(2);
}

/** A parent is held for a subagent, whose own log shows nothing of the guard. */
async function holdForChild(host) {
  const job = host.latch();
  const session = await host.begin([delegate(host.script([bash(job.command)])), say('Started.'), say('Heard.')]);
  await session.held();
  await sleep(1100);
  job.open();
  return session.ended();
}

/** The mode changes as it does when the card is saved, which writes nothing to the session's log. */
async function loopWhileOff(host) {
  const session = await host.play([say('Hello.'), ...times(8, bash('tail -n 3 missing.log')), say('No luck.')]);
  await host.rpc('remount', 'wait-guard', { mode: 'off' });
  await session.followup('Go on.');
  return session.ended(2);
}

describe('replay', () => {
  let bare, live;
  before(async () => {
    const ofBoth = { ...LOOPS, longWait };
    [bare, live] = await Promise.all([
      record({ plugin: false, rows: CAP_OF_THREE }, { ...ofBoth, leaveChildRunning, strandNotice, queueBehindCommand }),
      record({ plugin: true, config: CONFIG, rows: NO_GRANDCHILDREN }, { ...ofBoth, holdForChild, loopWhileOff }),
    ]);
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

  it('foretells the pause at a long wait, and counts it in a log recorded with the guard', () => {
    const { findings, netRequests } = bare.longWait.log;
    assert.deepEqual(
      [findings.map(({ callId, rule }) => [callId, rule]), netRequests],
      [[['call-2', 'wait-budget']], 0],
    );
    const { guardDid, requests } = live.longWait.log;
    assert.deepEqual([guardDid.pauses, guardDid.hints, requests], [1, 0, 3]);
  });

  it('files each turn by the evidence, and a subagent with its parent', () => {
    const sides = ({ withGuard, withoutGuard, turnsWithoutEvidence }) => [
      withGuard.turns,
      withoutGuard.turns,
      turnsWithoutEvidence,
    ];
    assert.deepEqual(sides(bare.longWait.log), [0, 1, 0]);
    assert.deepEqual(sides(live.loopWhileOff.log), [1, 1, 0]);
    assert.equal(live.loopWhileOff.log.withoutGuard.loopCalls, 5);
    assert.deepEqual(sides(live.logs.find(({ kind }) => kind === 'subagent')), [1, 0, 0]);
  });

  it('says what the guard did in a guarded turn, and not what it would have done', () => {
    assert.equal(live.holdForChild.log.guardDid.holds, 1);
    const turns = live.report.split(/^\d\. /m).slice(1);
    const guarded = turns.filter((turn) => turn.includes('What the guard did'));
    assert.ok(guarded.length > 0 && guarded.every((turn) => !/would/i.test(turn)), live.report);
  });

  it('gives back the time of a command that a message would have moved, and names it by its text', () => {
    const { freedMs, foregroundMs, netRequests, findings } = bare.queueBehindCommand.log;
    assert.deepEqual([netRequests, Math.round((foregroundMs - freedMs) / 1000)], [1, 2]);
    assert.ok(findings.length > 0 && findings.every(({ subject }) => subject.includes('until [ -e latch')));
  });

  it('counts the time of a wait, and the tokens of a loop', () => {
    const { session, log } = bare.longWait;
    assert.equal(log.blockedWaitMs, session.results[1].ms);
    assert.equal(bare['polling a file'].log.loopTokens, 3 * 1020);
  });

  it('counts as many refusals as the live plugin made', () => {
    for (const { session, log } of [live['polling a file'], live['polling a job']]) {
      assert.equal(log.guardDid.refusals, session.refusals.length);
    }
  });

  it('names a session by its title and folder', () => {
    const { session, log } = bare.longWait;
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
    assert.equal(replay(host, archive, join(host.home, 'sessions')).length, 2);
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
