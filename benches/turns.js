// What the exit gate costs in the real host: at a turn's end, during a hold, and at its release.

import { setTimeout as sleep } from 'node:timers/promises';

import { Host } from '../tests/host/support/host.js';
import { bash, delegate, say } from '../tests/host/support/model.js';
import { median, report, sized } from './report.js';

const STORED_SESSIONS = 200;

/** Runs inside the host: times the gate's listener from its start, and from the last thing that could release it. */
function timeTheGate(ctx) {
  const [began, cause] = [new Map(), new Map()];
  globalThis.gateTimes = {};
  const mark = (agent) => cause.set(agent, performance.now());
  const start = ({ agent, signal }) => {
    signal.addEventListener('abort', () => mark(agent));
    cause.delete(agent);
    began.set(agent, performance.now());
  };
  ctx.on('agent/turn-stopping', start, { prepend: true });
  ctx.on('agent/inbox/inserted', ({ agent }) => void mark(agent), { prepend: true });
  ctx.on('agent/turn-stopping', ({ agent }) => {
    (globalThis.gateTimes[agent.id] ??= []).push(performance.now() - (cause.get(agent) ?? began.get(agent)));
  });
}

const gateTime = (host, session) => host.evaluate((_ctx, id) => globalThis.gateTimes[id][0], session.id);

/** Without the plugin, this is what the timing itself costs. */
async function childlessTurnEnd(plugin) {
  const host = await Host.start({ plugin });
  await host.evaluate(timeTheGate);
  const samples = [];
  for (let n = 0; n < STORED_SESSIONS + sized(150, 30); n++) {
    const session = await host.play([]);
    if (n >= STORED_SESSIONS) samples.push(await gateTime(host, session));
    await host.rpc('dispose', session.id);
  }
  await host.close();
  return median(samples);
}

async function releases() {
  const host = await Host.start();
  await host.evaluate(timeTheGate);
  const hold = async () => {
    const work = host.latch();
    const child = host.script([bash(work.command)]);
    const session = await host.begin([delegate(child), say('early')]);
    await session.until(({ stepsEnded }) => stepsEnded === 2 && child.requests.length === 1);
    await sleep(100);
    return Object.assign(session, { settle: work.open });
  };
  const causes = { 'a message': (s) => s.steer('status?'), 'a settlement': (s) => s.settle(), Stop: (s) => s.stop() };
  for (const [name, release] of Object.entries(causes)) {
    const samples = [];
    for (let n = 0; n < sized(9, 3); n++) {
      const session = await hold();
      await release(session);
      await session.until(({ stepsEnded, turnEnds }) => stepsEnded > 2 || turnEnds.length > 0);
      samples.push(await gateTime(host, session));
      session.settle();
    }
    report(`release after ${name}`, median(samples), 'ms', 5);
  }
  await host.close();
}

/** The child waits for a model that does not answer, so nothing else in the host is at work. */
async function cpuWhileAChildRuns(plugin) {
  const host = await Host.start({ plugin });
  const child = host.script([() => new Promise(() => {})]);
  await host.begin([delegate(child), say('early')]);
  await sleep(sized(15_000, 7000));
  const used = () => host.evaluate(() => process.cpuUsage().user + process.cpuUsage().system);
  const before = await used();
  await sleep(10_000);
  const ms = ((await used()) - before) / 1000;
  await host.close();
  return ms;
}

report('a childless turn end, with 200 stored sessions', await childlessTurnEnd(true), 'ms', 0.5);
if (sized(true, false)) report('  the same in the bare host', await childlessTurnEnd(false), 'ms');
await releases();
const [idle, held] = await Promise.all([false, true].map(cpuWhileAChildRuns));
report('CPU in 10 s of an idle bare host', idle, 'ms');
report('CPU in 10 s of a hold', held, 'ms');
