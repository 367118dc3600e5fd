// Under an active goal the host starts a new round at every idle.

import assert from 'node:assert/strict';
import { describe, it } from 'node:test';

import { builder, goalPhase } from './support/builders.js';
import { background, bash, call, say } from './support/model.js';
import { sharedHost } from './support/pool.js';

const reopen = async (session) => {
  await session.host.rpc('dispose', session.id);
  await session.host.rpc('resume', session.id);
};
const goal = (rounds) => call('create_goal', { objective: 'Ship it.', max_goal_rounds: rounds });
const status = async (session) => (await session.command('/wait-guard')).text;
const held = (session) => session.held();

describe('under a goal', { concurrency: true }, () => {
  const host = sharedHost({ config: { checkInMs: 3_600_000 } });

  for (const [way, mostRequests] of [
    ['waits', 6],
    ['ends its turn', 6],
    ['polls', 13],
  ]) {
    it(`a model that ${way} is held until its build ends, and completes the goal`, async () => {
      const job = host().latch();
      const session = await held(await host().begin(builder(way, job.command, { rounds: 30 })));
      job.open();
      await session.until(() => goalPhase(session) === 'complete' && session.status === 'idle');
      assert.ok(session.requests.length <= mostRequests, `${session.requests.length} requests`);
    });
  }

  it('rounds that work beside a job are not held, and neither are those beside a service', async () => {
    const work = (n) => [bash(`touch part-${n}`), say('More next round.')];
    const working = await host().begin([goal(2), background(host().latch().command), ...[1, 2, 3].flatMap(work)]);
    const serving = await host().begin([goal(2), background('tail -f /dev/null')]);
    for (const session of [working, serving]) await session.ended(3);
    assert.doesNotMatch(await status(working), /held/);
  });

  it('a message ends the hold', async () => {
    const session = await held(await host().begin(builder('ends its turn', host().latch().command, { rounds: 30 })));
    await session.steer('How far is it?');
    await session.until(({ stepsEnded }) => stepsEnded === 4);
    await session.stop();
  });

  it('a loop that goes on over rounds pauses the goal', async () => {
    const session = await host().begin((_script, n) => (n === 0 ? goal(30) : bash('tail -n 3 missing.log')));
    await session.until(() => goalPhase(session) === 'paused' && session.status === 'idle');
    await session.until(({ shown }) => shown.some((text) => /Goal paused[^]*missing.log[^]*\/goal resume/.test(text)));
    assert.ok(session.requests.length <= 18, `${session.requests.length} requests`);
    assert.match(await status(session), /Goal paused.*tail -n 3 missing.log/);
    await reopen(session);
    await session.showing(/Goal paused.*only repeated a refused call/);
    const before = session.requests.length;
    assert.equal((await session.command('/goal resume')).kind, 'success');
    await session.until(({ requests }) => requests.length > before);
    assert.doesNotMatch(await status(session), /Goal paused/);
    await session.stop();
  });

  it('a hold for idle rounds ends with a message, and with the goal', async () => {
    const session = await held(await host().begin([goal(30)]));
    assert.deepEqual([session.turnEnds.length, /next one starts in/.test(await status(session))], [2, true]);
    await session.followup('Here are the credentials.');
    await session.until(({ turnEnds }) => turnEnds.length === 5);
    await held(session);
    await session.command('/goal pause');
    await session.until(() => session.status === 'idle');
  });
});

/** Models whose every round is the same: its call, if it has one, and then a few words. */
const IDLERS = {
  'only talks': [],
  'only reads its goal': [call('get_goal')],
  'reruns a failing test': [bash('./test.sh')],
};
const idler = (calls, rounds) => (_script, n) =>
  n === 0 ? goal(rounds) : [...calls, say('I need the credentials.')][(n - 1) % (calls.length + 1)];

/** Models that get on with their goal, or wait for something, although every round makes the same calls. */
const WORKERS = {
  'runs a command that always prints the same': () => [bash('echo row >> rows; echo batch migrated'), say('Next.')],
  'writes a chapter in each reply': (n) => [call('get_goal'), say(`Chapter ${n}. ${'It rained. '.repeat(80)}`)],
  'looks at something outside': () => [bash('tail -n 3 deploy.log'), say('Not yet.')],
};

async function playsEveryRound(host, round) {
  const session = await host.begin((_script, n) => (n === 0 ? goal(12) : round(n)[(n - 1) % 2]));
  await session.until(() => ['blocked', 'paused'].includes(goalPhase(session)) && session.status === 'idle');
  assert.deepEqual([goalPhase(session), session.requests.length, session.refusals], ['blocked', 27, []]);
}

describe('under a goal whose rounds are all alike', { concurrency: true }, () => {
  const host = sharedHost({ config: { checkInMs: 20 } });

  for (const [name, calls] of Object.entries(IDLERS)) {
    it(`a model that ${name} has its goal paused, and the person is told why`, async () => {
      const session = await host().begin(idler(calls, 256));
      await session.until(() => goalPhase(session) === 'paused' && session.status === 'idle');
      assert.ok(session.turnEnds.length <= 7, `${session.turnEnds.length} turns`);
      await session.until(({ shown }) => shown.some((text) => /paused[^]*\/goal resume/.test(text)));
      await reopen(session);
      await session.showing(/five rounds in a row brought nothing new/);
    });
  }

  for (const [name, round] of Object.entries(WORKERS)) {
    it(`a model that ${name} gets all its rounds, and no call is refused`, () => playsEveryRound(host(), round));
  }
});

describe('under a goal, with a job that hangs', () => {
  const host = sharedHost({ config: { checkInMs: 300 } });

  it('a check-in ends the hold', async () => {
    const session = await host().begin(builder('ends its turn', host().latch().command, { rounds: 1 }));
    await session.until(() => session.messagesFrom('wait-guard').length >= 4);
    assert.deepEqual(session.turnEnds, []);
    assert.match(session.messagesFrom('wait-guard')[2].text, /Check-in: job/);
    await session.stop();
  });
});

describe('on the bare host', () => {
  const host = sharedHost({ plugin: false });

  it('a model whose rounds are all alike gets all its rounds', async () => {
    await Promise.all(Object.values(WORKERS).map((round) => playsEveryRound(host(), round)));
  });

  it('a model that only talks spends every round', async () => {
    const session = await host().begin(idler([], 20));
    await session.until(() => goalPhase(session) === 'blocked');
    assert.equal(session.requests.length, 22);
  });

  it('a model that ends its turn spends every round before the build ends', async () => {
    const session = await host().begin(builder('ends its turn', host().latch().command, { rounds: 8 }));
    await session.until(() => goalPhase(session) === 'blocked');
    assert.equal(session.requests.length, 11);
  });
});
