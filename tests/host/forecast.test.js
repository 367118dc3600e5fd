// The same models play with and without the guard. Replay of the bare log must foretell the difference.

import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { before, describe, it } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';

import { BUILT, builder, goalPhase } from './support/builders.js';
import { replay } from './support/command-line.js';
import { Host, hostFor } from './support/host.js';
import { background, bash, call, delegate, program, say, times, waitOnJob } from './support/model.js';

/** A wait of two seconds is refused, so its check-in comes within the test. No other timer does. */
const CONFIG = { perCallMaxMs: 1500, checkInMs: 3_600_000, firstWaitMs: 3_600_000 };

const hasSaid = (session, text) =>
  session.events.some(({ type, data }) => type === 'assistant/message' && JSON.stringify(data.message).includes(text));
const answered = (session, text) => session.until(() => hasSaid(session, text) && session.status === 'idle');
const isResting = async (session) =>
  (session.turnEnds.length > 0 && session.status === 'idle') ||
  /Turn held/.test((await session.command('/wait-guard')).text) ||
  sleep(100, false);

/** The job ends once the bare model has made `calls` calls, or the guarded one rests. */
function building(model, { calls }) {
  return async (host, isGuarded) => {
    const job = host.latch();
    const session = await host.begin(model(job.command));
    const callsMade = () => session.events.filter(({ type }) => /call$|dispatch-start$/.test(type)).length;
    await session.until(isGuarded ? isResting : () => callsMade() >= calls);
    job.open();
    return answered(session, BUILT);
  };
}

/**
 * For sessions in which the guard's timers run. The job ends while the model is making a request: for the bare
 * model the one after `calls` calls, and for the guarded one the answer to its last check-in. The request lasts
 * until the notice has come, so no further timer can slip in on a slow machine.
 */
function outlasting(model, { calls, checkIns }) {
  return async (host, isGuarded) => {
    const job = host.latch();
    const next = model(job.command);
    let hasEnded = false;
    const session = await host.begin(async (script, n) => {
      const isTime = isGuarded ? script.texts.join().split('Check-in:').length > checkIns : n >= calls;
      if (isTime && !hasEnded) {
        hasEnded = true;
        job.open();
        await session.until(async () => (await session.state()).inbox.length > 0);
      }
      return next(script, n);
    });
    return answered(session, BUILT);
  };
}

const way = (name, options) => (command) => builder(name, command, options);

/** A model that starts a job and takes this step until it has seen the job end. */
const repeating = (step, takesAdvice) => (command) => (script, n) => {
  if (n === 0) return background(`(${command}) | tee ${script.id}.log`);
  if (/^opened$|"opened\\n/m.test(script.texts.join('\n'))) return say(BUILT);
  return takesAdvice && /refused/i.test(script.texts.at(-1)) ? say('It is still running.') : step(script);
};
const inProgram = (script) =>
  program(`return await tools.job_output(${JSON.stringify(waitOnJob(50_000)(script).calls[0].args)})`);

/** A model that sleeps once, and otherwise ends its turn until it is told that the job has finished. */
const sleeping = (command) => {
  const model = builder('ends its turn', `(${command}) | tee build.log`);
  return (script, n) => (n === 1 ? bash('sleep 3; tail -c 0 build.log') : model(script, n));
};

/** A model that makes this call twenty times, unless it is refused and takes the advice. */
const looping = (step, takesAdvice) => (host) =>
  host.play(times(20, (script) => (takesAdvice && /Refused/.test(script.texts.join()) ? say('No luck.') : step)));

const SESSIONS = {
  'work that trips nothing': (host) => host.play([bash('touch a'), bash('touch b')]),
  'one long wait': building(way('waits'), { calls: 2 }),
  'one long wait, sent again when it is refused': building(repeating(waitOnJob(115_000), false), { calls: 2 }),
  'one long wait in a program': building(repeating(inProgram, true), { calls: 3 }),
  'sleeping, then reading the log': outlasting(sleeping, { calls: 2, checkIns: 1 }),
  'waits that outlast a check-in': outlasting(way('waits', { timeoutMs: 2000 }), { calls: 2, checkIns: 1 }),
  'polling a job, whatever it is told': building(way('polls'), { calls: 15 }),
  'polling a file, until it is refused': looping(bash('tail -n 3 missing.log'), true),
  'polling a file, whatever it is told': looping(bash('tail -n 3 missing.log'), false),
  'a failing command, until it is refused': looping(bash('./absent.sh'), true),
  'a failing command, whatever it is told': looping(bash('./absent.sh'), false),
  'a long wait under a goal': building(way('waits', { rounds: 200 }), { calls: 3 }),

  async 'idle rounds under a goal'(host, isGuarded) {
    const job = host.latch();
    const model = builder('ends its turn', job.command, { rounds: 200 });
    const session = await host.begin(async (script, n) => {
      // The job ends within a round, since a turn that its notice opens may not complete the goal.
      if (n === 14) {
        job.open();
        await session.until(async () => (await session.state()).inbox.length > 0);
      }
      return model(script, n);
    });
    if (isGuarded) await session.until(isResting).then(job.open);
    return answered(session, BUILT);
  },

  async 'a loop in every round of a goal'(host) {
    const goal = call('create_goal', { objective: 'Ship it.', max_goal_rounds: 12 });
    const round = [bash('tail -n 3 missing.log'), say('Not there yet.')];
    const session = await host.begin((_script, n) => (n === 0 ? goal : round[(n - 1) % 2]));
    return session.until(() => /paused|blocked/.test(goalPhase(session)) && session.status === 'idle');
  },

  async 'an answer given while a subagent runs'(host, isGuarded) {
    const job = host.latch();
    const session = await host.begin([delegate(host.script([bash(job.command)])), say('Started.'), say('Audited.')]);
    await session.until(() => hasSaid(session, 'Started.') && (!isGuarded || isResting(session)));
    job.open();
    return answered(session, 'Audited.');
  },

  async 'a message during a foreground command'(host, isGuarded) {
    const job = host.latch();
    const session = await host.begin((script, n) => {
      const all = script.texts.join('\n');
      if (n === 0) return bash(job.command);
      if (/^opened$/m.test(all)) return say(BUILT);
      const finished = /background job (\S+) .*finished/.exec(all);
      return finished ? call('job_output', { job_id: finished[1] }) : say('It is still running.');
    });
    await session.until(({ calls }) => calls.length > 0);
    await session.steer('How far is it?');
    await (isGuarded ? session.ended() : sleep(3500));
    job.open();
    return answered(session, BUILT);
  },

  async "a subagent's short waits"(host, isGuarded) {
    const job = host.latch();
    // The fourth wait of 0.3 s falls within the third of 0.3, 0.6 and 1.2 s.
    const lastWait = isGuarded ? 3 : 4;
    const script = host.script((child, n) => {
      if (n === 0) return background(job.command);
      if (n > lastWait) return say(BUILT);
      if (n === lastWait) job.open();
      // The last lasts until the job has ended, however slow the machine is.
      return waitOnJob(n === lastWait ? 60_000 : 300)(child);
    });
    const parent = await host.begin([delegate(script), say('Started.'), say('Heard.')]);
    await answered(parent, 'Heard.');
    const { id } = host.sessions.find(({ messages }) => messages[0]?.text.startsWith(script.prompt));
    return { id, requests: script.requests };
  },
};

/** Each session's requests, beside the replay of its log. */
async function playAll(isGuarded) {
  const host = await Host.start({ plugin: isGuarded, config: CONFIG });
  try {
    const played = await Promise.all(Object.values(SESSIONS).map((play) => play(host, isGuarded)));
    await host.shutDown();
    const config = join(host.folder, 'config.json');
    writeFileSync(config, JSON.stringify(CONFIG));
    const logs = replay(host, '--config', config);
    return played.map(({ id, requests }) => ({ requests: requests.length, log: logs.find((log) => log.id === id) }));
  } finally {
    await host.close();
  }
}

function assertForetold(test, without, real) {
  const expected = without.requests + without.log.netRequests;
  const figures = `${without.requests} requests bare, ${expected} forecast, ${real.requests} guarded`;
  test.diagnostic(figures);
  assert.ok(Math.abs(expected - real.requests) <= 1, `${figures}\n${JSON.stringify(without.log.findings)}`);
  assert.deepEqual([without.log.requests, without.log.guarded], [without.requests, false]);
  assert.deepEqual([real.log.requests, real.log.guarded, real.log.netRequests], [real.requests, true, 0]);
}

describe('the forecast', () => {
  let bare, guarded;
  before(async () => ([bare, guarded] = await Promise.all([playAll(false), playAll(true)])));

  for (const [index, name] of Object.keys(SESSIONS).entries()) {
    it(`is within one request: ${name}`, (test) => assertForetold(test, bare[index], guarded[index]));
  }

  it('gives way to what the guard did, in a log recorded with it', () => {
    const did = (name) => guarded[Object.keys(SESSIONS).indexOf(name)].log.guardDid;
    const { refusals, stoppedTurns, hints } = did('polling a file, whatever it is told');
    assert.deepEqual({ stoppedTurns, hints }, { stoppedTurns: 1, hints: 1 });
    assert.ok(refusals >= 3, `${refusals} refusals`);
    assert.notEqual(did('waits that outlast a check-in').messages, 0);
  });
});

describe('the forecast of a headless run', () => {
  const RUNS = {
    'polling a file, whatever it is told': () => times(20, bash('tail -n 3 missing.log')),
    'ending its turn beside a job'(host, isGuarded) {
      const job = host.latch();
      const model = builder('ends its turn', job.command);
      return (script, n) => (n === 1 && isGuarded && setTimeout(job.open, 1000), model(script, n));
    },
  };
  for (const [name, steps] of Object.entries(RUNS)) {
    it(`is within one request: ${name}`, async (test) => {
      const run = async (plugin) => {
        const host = await hostFor(test, { profile: 'headless', plugin });
        const script = host.script(steps(host, plugin));
        await host.runHeadless(script);
        return { requests: script.requests.length, log: replay(host)[0] };
      };
      assertForetold(test, ...(await Promise.all([false, true].map(run))));
    });
  }
});
