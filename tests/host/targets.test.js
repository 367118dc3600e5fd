// How many requests a capable model takes in the real host, without the plugin and with it.
// The sessions run faster than real time, with the times in the settings shortened to match.

import assert from 'node:assert/strict';
import { describe, it } from 'node:test';

import { builder, goalPhase, HANGS, hangWatcher, playUntil, shardRunner } from './support/builders.js';
import { times } from './support/model.js';
import { sharedHost } from './support/pool.js';

const MINUTE_SECONDS = 60;

/** The two hosts, and the means to give a time at their speed. */
function hostsAt(speed) {
  const ms = (seconds) => Math.round((seconds * 1000) / speed);
  // No check-in comes in time, so only a wait's own deadline can bring the model back to a job that hangs.
  const config = { perCallMaxMs: ms(20), totalBudgetMs: ms(40), youngMs: ms(120), checkInMs: 3_600_000 };
  const hosts = [sharedHost({ plugin: false }), sharedHost({ config })];
  return {
    ms,
    job: (seconds) => `sleep ${seconds / speed}; echo opened`,
    /** Gives the bare host's session and the guarded one. */
    playOnBoth: (model, answer) => Promise.all(hosts.map((host) => playUntil(host(), model(host()), answer))),
  };
}

const requestsOf = (sessions) => sessions.map(({ requests }) => requests.length);

describe('at ten times the speed', { concurrency: true }, () => {
  const { ms, job, playOnBoth } = hostsAt(10);

  it('one long wait takes 3 requests, as on the bare host', async () => {
    assert.deepEqual(requestsOf(await playOnBoth(() => builder('waits', job(25)))), [3, 3]);
  });

  it('waits on eight shards in one request take 3, as on the bare host', async () => {
    const shards = times(8).map((_, shard) => job(25 + shard));
    assert.deepEqual(requestsOf(await playOnBoth(() => shardRunner(shards))), [3, 3]);
  });

  it('a wait of 40 s on a job that hangs takes 3, and lasts its 40 s, as on the bare host', async () => {
    const sessions = await playOnBoth((host) => hangWatcher(host.latch().command, ms(40)), HANGS);
    assert.deepEqual(requestsOf(sessions), [3, 3]);
    for (const { requests } of sessions) assert.ok(requests[2].at - requests[1].at >= ms(40));
  });

  // On a busy machine each request takes longer, so both hosts take fewer.
  it('waits of 1 s on a 25 s job take 9 at most', async (t) => {
    const [bare, guarded] = requestsOf(await playOnBoth(() => builder('waits', job(25), { timeoutMs: ms(1) })));
    t.diagnostic(`${guarded} requests, and ${bare} on the bare host`);
    assert.ok(guarded <= 9, `${guarded} requests`);
  });
});

describe('at a thousand times the speed', () => {
  const { ms, job, playOnBoth } = hostsAt(1000);

  it('waits of two minutes on a job of 75 take 18 requests at most under a goal, which is completed', async (t) => {
    const options = { rounds: 256, timeoutMs: ms(2 * MINUTE_SECONDS) };
    const sessions = await playOnBoth(() => builder('waits', job(75 * MINUTE_SECONDS), options));
    const [bare, guarded] = requestsOf(sessions);
    t.diagnostic(`${guarded} requests, and ${bare} on the bare host`);
    assert.ok(guarded <= 18, `${guarded} requests`);
    assert.deepEqual(sessions.map(goalPhase), ['complete', 'complete']);
  });
});
