// Under an active goal the host starts a new round at every idle.

import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';

import { builder, goalPhase } from './support/builders.js';
import { background, bash, call, say } from './support/model.js';
import { sharedHost } from './support/pool.js';

const goal = (rounds) => call('create_goal', { objective: 'Ship it.', max_goal_rounds: rounds });
const status = async (session) => (await session.command('/wait-guard')).text;
const held = (session) => session.until(async () => /Turn held/.test(await status(session)) || sleep(100, false));

describe('under a goal', { concurrency: true }, () => {
  const host = sharedHost();

  for (const [way, mostRequests] of [
    ['waits', 7],
    ['ends its turn', 7],
    ['polls', 14],
  ]) {
    it(`a model that ${way} is held until its build ends, and completes the goal`, async () => {
      const job = host().latch();
      const session = await held(await host().begin(builder(way, job.command, { rounds: 30 })));
      const requests = session.requests.length;
      await sleep(500);
      assert.equal(session.requests.length, requests);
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

  for (const takesAdvice of [true, false]) {
    it(`a loop that goes on over rounds pauses the goal, if the model ${takesAdvice ? 'takes' : 'ignores'} advice`, async () => {
      const look = bash('tail -n 3 missing.log');
      const session = await host().begin((_script, n) => {
        if (n === 0) return goal(30);
        return takesAdvice &&
          session.events.findLast(({ type }) => /^(turn.start|tool.result)$/.test(type)).type === 'tool/result'
          ? say('Not there yet.')
          : look;
      });
      await session.until(() => goalPhase(session) === 'paused' && session.status === 'idle');
      await session.until(({ shown }) =>
        shown.some((text) => /Goal paused[^]*tail -n 3 missing.log[^]*\/goal resume/.test(text)),
      );
      assert.ok(session.requests.length <= 18, `${session.requests.length} requests`);
      assert.match(await status(session), /The guard paused the goal.*tail -n 3 missing.log/);
      const before = session.requests.length;
      assert.equal((await session.command('/goal resume')).kind, 'success');
      await session.until(({ requests }) => requests.length > before);
      assert.doesNotMatch(await status(session), /paused the goal/);
      await session.stop();
    });
  }
});

describe('under a goal, with a job that hangs', () => {
  const host = sharedHost({ config: { checkInMs: 300 } });

  it('a check-in ends the hold', async () => {
    const session = await host().begin(builder('ends its turn', host().latch().command, { rounds: 1 }));
    await session.until(() => session.messagesFrom('wait-guard').length === 2);
    assert.deepEqual(session.turnEnds, []);
    assert.match(session.messagesFrom('wait-guard')[1].text, /Check-in: job/);
    await session.stop();
  });
});

describe('on the bare host', () => {
  const host = sharedHost({ plugin: false });

  it('a model that ends its turn spends every round before the build ends', async () => {
    const session = await host().begin(builder('ends its turn', host().latch().command, { rounds: 8 }));
    await session.until(() => goalPhase(session) === 'blocked');
    assert.equal(session.requests.length, 11);
  });
});
