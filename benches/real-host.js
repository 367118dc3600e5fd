// The plugin in the real host, against the bare host in the same run.

import { setTimeout as sleep } from 'node:timers/promises';

import { Host } from '../tests/host/support/host.js';
import { bash, call, delegate, say, times, together } from '../tests/host/support/model.js';
import { median, report } from './report.js';

/** Measures both in turn, and swaps their order each time, so that drift hits both alike. */
async function pairs(count, measure) {
  const samples = times(count).map(() => ({}));
  for (const [round, pair] of samples.entries()) {
    for (const side of round % 2 ? ['bare', 'guarded'] : ['guarded', 'bare']) pair[side] = await measure(side);
  }
  return samples;
}

function compare(what, samples, target) {
  const ratios = samples.map(({ bare, guarded }) => guarded / bare).toSorted((a, b) => a - b);
  report(`${what}, bare`, median(samples.map(({ bare }) => bare)), 'ms');
  report(`${what}, with the plugin`, median(samples.map(({ guarded }) => guarded)), 'ms');
  report(`${what}, median ratio of ${samples.length} pairs`, median(ratios), 'x', target);
  const quartiles = [1, 3].map((quarter) => ratios[(ratios.length * quarter) >> 2].toFixed(3));
  console.log(`    half of the pairs lie between ${quartiles.join(' and ')}`);
}

async function boot(side) {
  const host = await Host.prepare({ profile: 'headless', plugin: side === 'guarded' });
  const script = host.script([]);
  const began = performance.now();
  await host.runHeadless(script);
  await host.close();
  return script.requests[0].at - began;
}

/** Plays the steps in both hosts, one step each in turn, so that a busy moment of the machine hits both alike. */
async function inLockstep(hosts, steps) {
  const spent = {};
  let releaseOther;
  const play = async ([side, host]) => {
    let began;
    const session = await host.play(async (_script, n) => {
      spent[side] = n === 0 ? 0 : spent[side] + performance.now() - began;
      await new Promise((resolve) => {
        releaseOther?.();
        releaseOther = resolve;
      });
      if (n === steps.length) releaseOther();
      began = performance.now();
      return steps[n];
    });
    await host.rpc('dispose', session.id);
  };
  await Promise.all(Object.entries(hosts).map(play));
  return spent;
}

/** Samples from one pair of processes, which differ by a few percent even with the same plugins. */
async function trivialCalls() {
  const hosts = { bare: await Host.start({ plugin: false }), guarded: await Host.start() };
  const steps = times(10).map((_, step) => together(...times(100).map((__, n) => call('ping', { n: step * 100 + n }))));
  for (const host of Object.values(hosts)) {
    await host.rpc('reportTurnsOnly');
    await host.evaluate((ctx) => {
      const output = { schema: { type: 'string' }, render: (_args, text) => [{ type: 'text', text }] };
      const parameters = { type: 'object', properties: {} };
      ctx.tools.register({ name: 'ping', description: 'ping', parameters, output, execute: async () => 'pong' });
    });
  }
  await inLockstep(hosts, steps);
  const samples = [];
  for (let round = 0; round < 4; round++) samples.push(await inLockstep(hosts, steps));
  for (const host of Object.values(hosts)) await host.close();
  return samples;
}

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
  for (let n = 0; n < 250; n++) {
    const session = await host.play([]);
    if (n >= 200) samples.push(await gateTime(host, session));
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
    for (let n = 0; n < 9; n++) {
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
  await sleep(15_000);
  const used = () => host.evaluate(() => process.cpuUsage().user + process.cpuUsage().system);
  const before = await used();
  await sleep(10_000);
  const ms = ((await used()) - before) / 1000;
  await host.close();
  return ms;
}

console.log('In the real host');
compare('boot to the first request', await pairs(40, boot), 1.02);
const callSamples = [];
for (let hosts = 0; hosts < 10; hosts++) callSamples.push(...(await trivialCalls()));
compare('1,000 trivial tool calls', callSamples, 1.03);
report('a childless turn end, with 200 stored sessions', await childlessTurnEnd(true), 'ms', 0.1);
report('  the same in the bare host', await childlessTurnEnd(false), 'ms');
await releases();
const [idle, held] = await Promise.all([false, true].map(cpuWhileAChildRuns));
report('CPU in 10 s of an idle bare host', idle, 'ms');
report('CPU in 10 s of a hold', held, 'ms');
