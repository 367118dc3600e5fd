// Many sessions at once, with Stops, messages and reloads at random. `SOAK=full` gives the long form.

import assert from 'node:assert/strict';
import { it } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';

import { seeded } from '../seeded.js';
import { hostFor } from './support/host.js';
import { background, bash, call, delegate, readJob, times, waitOnJob } from './support/model.js';

const [SESSIONS, RELOADS] = process.env.SOAK === 'full' ? [200, 50] : [16, 5];
const SEED = Number(process.env.SEED ?? 1);

function randomSteps(host, random, depth) {
  const job = () => background(`sleep ${(0.2 + random.below(30) / 10).toFixed(1)}`);
  const child = (tool) => delegate(host.script(randomSteps(host, random, depth + 1)), { tool });
  const episodes = [
    () => [job(), waitOnJob(2000)],
    () => [job(), waitOnJob(115_000)],
    () => [job(), ...times(7, readJob())],
    () => [bash(`sleep ${random.below(3)}; true > /dev/null; touch done`)],
    () => times(6, call('list_agents')),
    ...(depth < 2 ? [() => [child('subagent')], () => [child('subagent')], () => [child('subagent_fork')]] : []),
  ];
  return Array.from({ length: depth === 0 ? 3 : 1 }, () => random.pick(episodes)()).flat();
}

/** Runs inside the host: keeps the set of timers that the plugin has running. */
function trackTimers() {
  const [set, clear] = [globalThis.setTimeout, globalThis.clearTimeout];
  const timers = (globalThis.pluginTimers = new Set());
  globalThis.setTimeout = (work, ms, ...args) => {
    if (!new Error().stack.split('\n')[2].includes('dsh-wait-guard')) return set(work, ms, ...args);
    const timer = set(() => (timers.delete(timer), work()), ms);
    timers.add(timer);
    timers.ever = (timers.ever ?? 0) + 1;
    return timer;
  };
  globalThis.clearTimeout = (timer) => (timers.delete(timer), clear(timer));
}

it(`${SESSIONS} sessions come to rest through ${RELOADS} reloads, and lose nothing`, async (t) => {
  const random = seeded(SEED);
  const host = await (await hostFor(t, { whole: true })).boot();
  host.patienceMs = 600_000;
  await host.evaluate(trackTimers);
  const roots = await Promise.all(times(SESSIONS).map(() => host.begin(randomSteps(host, random, 0))));

  const stopped = new Set();
  const reloadsDuring = { holds: 0, waits: 0 };
  for (let reload = 1; reload <= RELOADS; reload++) {
    await sleep(200 + random.below(600));
    for (const session of times(4).map(() => random.pick(roots))) {
      const disturb = random.pick(['stop', 'steer', 'followup', 'moreWork']);
      if (disturb === 'stop') stopped.add(session);
      if (disturb === 'moreWork') await session.followup(host.script(randomSteps(host, random, 0)).prompt);
      else await session[disturb]('how is it going?');
    }
    const isWaiting = ({ events }) => events.at(-1)?.data.arguments?.includes?.('"wait":true');
    reloadsDuring.waits += host.sessions.some(isWaiting);
    reloadsDuring.holds += await host.evaluate(() => globalThis.pluginTimers.size > 0);
    await host.reload({ probeWindowMs: 100_000 + reload, ...(reload % 2 && { maxConsecutiveWakes: 20 }) });
  }

  const isAtRest = async () =>
    (await host.rpc('liveAgents')).every(
      ({ status, jobs }) => status === 'idle' && jobs.every((job) => job.finishedAt),
    );
  const rest = async () => {
    do await host.until(isAtRest);
    while (await sleep(1000).then(async () => !(await isAtRest())));
  };
  await rest();
  // The host itself leaves an inbox parked after a Stop, until the person writes.
  await Promise.all([...stopped].map((session) => session.followup('carry on')));
  await rest();

  let notices = 0;
  for (const session of roots) {
    const { inbox, jobs } = await session.state();
    assert.deepEqual(inbox, [], `${session.id} has a stranded message`);
    assert.ok(!session.turnEnds.includes('error'), session.id);
    // A Stop between a message's claim and its step discards it, with or without the plugin.
    if (stopped.has(session)) continue;
    const inserted = session.events.flatMap(({ type, data }) => (type === 'agent/inbox/spliced' ? data.inserted : []));
    const delivered = session.messages.map(({ id }) => id);
    assert.equal(new Set(delivered).size, delivered.length, `${session.id} got a message twice`);
    for (const { id, content } of inserted) assert.ok(delivered.includes(id), `${session.id} lost ${content[0].text}`);
    for (const { id } of jobs) {
      const wasNoticed = session.messages.some(({ text }) => text.startsWith(`background job ${id} `));
      const reads = session.calls.filter((one) => one.arguments.includes(`"${id}"`)).map(({ callId }) => callId);
      const wasRead = session.results.some(
        (result) => reads.includes(result.id) && result.text.includes('[status: completed'),
      );
      assert.ok(wasNoticed || wasRead, `${session.id} never heard of ${id}`);
    }
    notices += session.messagesFrom('tool-jobs').length + session.messagesFrom('subagent-settled').length;
  }
  const [timersLeft, timersEver] = await host.evaluate(() => [
    globalThis.pluginTimers.size,
    globalThis.pluginTimers.ever,
  ]);
  assert.deepEqual([timersLeft, timersEver > 0, (await host.rpc('liveAgents')).length], [0, true, SESSIONS]);
  t.diagnostic(JSON.stringify({ agents: host.sessions.length, stopped: stopped.size, notices, reloadsDuring }));
  assert.deepEqual([await host.shutDown(), host.stderr], [0, '']);
});
