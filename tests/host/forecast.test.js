// The same models play with and without the guard. Replay of the bare log must foretell the difference.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { before, describe, it } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';

import { BUILT, builder, goalPhase, HANGS, hangWatcher, shardRunner } from './support/builders.js';
import { replay } from './support/command-line.js';
import { Host, hostFor } from './support/host.js';
import { background, bash, call, delegate, program, say, times, waitOnJob } from './support/model.js';

/** A wait of two seconds pauses its turn, so its deadline comes within the test. No other timer does. */
const CONFIG = { perCallMaxMs: 1500, checkInMs: 3_600_000, firstWaitMs: 3_600_000 };

const hasSaid = (session, text) =>
  session.events.some(({ type, data }) => type === 'assistant/message' && JSON.stringify(data.message).includes(text));
const answered = (session, text) => session.until(() => hasSaid(session, text) && session.status === 'idle');
/** The model has ended its turn in words or at a paused wait, whether or not the guard keeps that turn open. */
const isResting = (session) =>
  (session.answers.length > 0 || session.results.some(({ text }) => text.includes('the wait went on'))) &&
  session.events.findLast(({ type }) => type.startsWith('step/')).type === 'step/end';

/** The job ends once the model rests, or has made `calls` calls. A guarded one may make `guardedCalls`. */
function building(model, { calls = Infinity, guardedCalls = Infinity }) {
  return async (host, isGuarded) => {
    const job = host.latch();
    const session = await host.begin(model(job.command));
    const callsMade = () => session.events.filter(({ type }) => /call$|dispatch-start$/.test(type)).length;
    await session.until(() => isResting(session) || callsMade() >= (isGuarded ? guardedCalls : calls));
    job.open();
    return answered(session, BUILT);
  };
}

/**
 * For sessions in which the guard's timers run. The job lasts for seven waits of `blocksMs` on the bare host, which
 * is as long as three that double. It ends during a request, which lasts until the notice has come, so that no
 * further timer can slip in on a slow machine.
 */
function outlasting(model, blocksMs) {
  return async (host, isGuarded) => {
    const job = host.latch();
    const next = model(job.command);
    const isTime = () => session.calls.filter(blocks).length >= (isGuarded ? 3 : 7);
    let hasEnded = false;
    const session = await host.begin(async (script, n) => {
      if (n > 1 && !hasEnded && isTime()) {
        hasEnded = true;
        job.open();
        await session.until(async () => (await session.state()).inbox.length > 0);
      }
      return next(script, n);
    });
    await answered(session, BUILT);
    return Object.assign(session, { blocksMs });
  };
}

const blocks = (call) => call.arguments.includes('"wait":true');

/** A session's log as an idle machine writes it: a call that blocks takes `blocksMs`, and all else a millisecond. */
function onIdleMachine({ id, events, blocksMs }, format) {
  let time = 0;
  const retimed = events.map((event) => {
    const at = time;
    time += event.type === 'tool/call' && blocks(event.data) ? blocksMs : 1;
    return { ...event, time: at };
  });
  return [{ type: 'session', version: format, id }, ...retimed].map((row) => `${JSON.stringify(row)}\n`).join('');
}

const way = (name, options) => (command) => builder(name, command, options);

/** A model that starts a job and takes this step until it has seen the job end. */
const repeating = (step, takesAdvice) => (command) => (script, n) => {
  if (n === 0) return background(`(${command}) | tee ${script.id}.log`);
  if (/^opened$|"opened\\n/m.test(script.texts.join('\n'))) return say(BUILT);
  return takesAdvice && /refused/i.test(script.texts.join()) ? say('It is still running.') : step(script);
};
const inProgram = (script) =>
  program(`return await tools.job_output(${JSON.stringify(waitOnJob(50_000)(script).calls[0].args)})`);

/** A model that makes this call twenty times, unless it is refused and takes the advice. */
const looping = (step, takesAdvice) => (host) =>
  host.play(times(20, (script) => (takesAdvice && /Refused/.test(script.texts.join()) ? say('No luck.') : step)));

const SESSIONS = {
  'work that trips nothing': (host) => host.play([bash('touch a'), bash('touch b')]),
  'ending its turn to wait': building(way('ends its turn'), {}),
  'one long wait': building(way('waits'), { calls: 2 }),
  'one long wait in a program': building(repeating(inProgram, true), { calls: 3 }),
  'one long wait in a program, made again when it is refused': building(repeating(inProgram, false), {
    calls: 3,
    guardedCalls: 5,
  }),
  'a long wait with more output than can be attached': building((command) => builder('waits', `${command}; seq 5000`), {
    calls: 2,
  }),
  'waits on three shards in one request': building((command) => shardRunner(times(3, command)), {
    calls: 4,
    guardedCalls: 4,
  }),
  'a wait on a job that hangs': async (host) =>
    answered(await host.begin(hangWatcher(host.latch().command, 2000)), HANGS),
  'polling a job, whatever it is told': building(way('polls'), { calls: 15 }),
  'polling a file, until it is refused': looping(bash('tail -n 3 missing.log'), true),
  'polling a file, whatever it is told': looping(bash('tail -n 3 missing.log'), false),
  'a failing command, until it is refused': looping(bash('./absent.sh'), true),
  'a failing command, whatever it is told': looping(bash('./absent.sh'), false),
  'a job that crashes, started again until that is refused': (host) =>
    host.play(
      times(40, (script, n) => {
        if (/Refused/.test(script.texts.join())) return say('No luck.');
        return n % 2 === 0 ? background('echo no disk; exit 1') : waitOnJob(1000)(script);
      }),
    ),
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

/** A goal of twelve rounds, in each of which the model takes these steps. */
const inEveryRound = (round) => async (host) => {
  const goal = call('create_goal', { objective: 'Ship it.', max_goal_rounds: 12 });
  const session = await host.begin((_script, n) => (n === 0 ? goal : round[(n - 1) % round.length]));
  return session.until(() => /paused|blocked/.test(goalPhase(session)) && session.status === 'idle');
};

/** A model that polls a server of the test's own, whose answer changes at the 25th look. */
const polling = (stepsFor) => async (host) => {
  let looks = 0;
  const server = createServer((_request, response) => response.end(++looks < 25 ? 'pending' : 'merged'));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  try {
    const steps = stepsFor(`curl -s http://127.0.0.1:${server.address().port}/status`);
    const model = (script, n) => (/^merged/m.test(script.texts.join('\n')) ? say('Merged.') : steps[n % steps.length]);
    return await answered(await host.begin(model), 'Merged.');
  } finally {
    server.close();
  }
};

const GOALS = {
  'short waits that grow, and pause': outlasting(way('waits', { timeoutMs: 300 }), 300),
  'the same waits under a goal': outlasting(way('waits', { rounds: 200, timeoutMs: 300 }), 300),
  'a goal whose rounds only say what is missing': inEveryRound([say('I need the credentials.')]),
  'a goal whose rounds only look at the goal': inEveryRound([call('get_goal'), say('Not done.')]),
  'a loop in every round of a goal': inEveryRound([bash('tail -n 3 missing.log'), say('Not there yet.')]),
};

const POLLS = {
  'a paced poll': polling((look) => [bash(`sleep 0.2; ${look}`)]),
  'a poll with a call for each pause': polling((look) => [bash(look), bash('sleep 0.2')]),
};

/** The sessions with their settings. The later ones scale the guard's times down, so that an hour takes seconds. */
const GROUPS = [
  [SESSIONS, CONFIG],
  [GOALS, { youngMs: 0, checkInMs: 50 }],
  [POLLS, { pacedPollMs: 100 }],
];

/** Each session's requests by its name, beside the replay of its log. */
async function playAll(isGuarded) {
  const host = await Host.start({ plugin: isGuarded, config: CONFIG, env: { no_proxy: '*' } });
  const file = (name, text) => (writeFileSync(join(host.folder, name), text), join(host.folder, name));
  const play = (sessions, config) =>
    Promise.all(Object.entries(sessions).map(async ([name, run]) => [name, await run(host, isGuarded), config]));
  try {
    const played = [];
    for (const [sessions, config] of GROUPS) {
      if (isGuarded && config !== CONFIG) await host.rpc('remount', 'wait-guard', config);
      played.push(...(await play(sessions, config)));
    }
    await host.shutDown();
    const replayWith = (config, ...logs) => replay(host, '--config', file('config', JSON.stringify(config)), ...logs);
    const logs = new Map(GROUPS.map(([, config]) => [config, replayWith(config)]));
    const withLog = ([name, session, config]) => {
      let log = logs.get(config).find(({ id }) => id === session.id);
      if (session.blocksMs && !isGuarded) [log] = replayWith(config, file('log', onIdleMachine(session, log.format)));
      return [name, { requests: session.requests.length, log }];
    };
    return Object.fromEntries(played.map(withLog));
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

  for (const name of GROUPS.flatMap(([sessions]) => Object.keys(sessions))) {
    it(`is within one request: ${name}`, (test) => assertForetold(test, bare[name], guarded[name]));
  }

  it('gives way to what the guard did, in a log recorded with it', () => {
    const did = (name) => guarded[name].log.guardDid;
    const { refusals, stoppedTurns, hints } = did('polling a file, whatever it is told');
    assert.deepEqual({ refusals, stoppedTurns, hints }, { refusals: 3, stoppedTurns: 1, hints: 1 });
    assert.notEqual(did('a paced poll').polls, 0);
    assert.equal(did('a paced poll').polls, bare['a paced poll'].requests - guarded['a paced poll'].requests);
    assert.equal(did('a message during a foreground command').moves, 1);
    assert.equal(did('short waits that grow, and pause').pauses, 3);
  });
});

describe('the forecast of a headless run', () => {
  const RUNS = {
    'polling a file, whatever it is told': () => times(20, bash('tail -n 3 missing.log')),
    'ending its turn beside a job': (host) => builder('ends its turn', host.latch().command),
  };
  for (const [name, steps] of Object.entries(RUNS)) {
    it(`is within one request: ${name}`, async (test) => {
      const run = async (plugin) => {
        const host = await hostFor(test, { profile: 'headless', plugin });
        const script = host.script(steps(host));
        await host.runHeadless(script);
        return { requests: script.requests.length, log: replay(host)[0] };
      };
      assertForetold(test, ...(await Promise.all([false, true].map(run))));
    });
  }
});
