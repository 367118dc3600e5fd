// What the plugin adds to a foreground command, and what each `longWaits` choice costs, beside the bare host.

import { setTimeout as sleep } from 'node:timers/promises';

import { inputTokens } from '../tests/host/demo/scripted.js';
import { thousands } from '../tests/host/demo/table.js';
import { builder, BUILT } from '../tests/host/support/builders.js';
import { Host } from '../tests/host/support/host.js';
import { bash, times, together } from '../tests/host/support/model.js';
import { median, report, sized } from './report.js';

const JOB_SECONDS = 50;

/** Runs inside the host: times each call from before its first hook to its result. */
function timeCalls(ctx) {
  const began = new WeakMap();
  globalThis.callTimes = [];
  ctx.on('tools/pre-execute', (exec, next) => (began.set(exec, performance.now()), next()), { prepend: true });
  ctx.on('tools/result', (exec) => void globalThis.callTimes.push(performance.now() - began.get(exec)));
}

/** The hosts take turns, so that drift hits both alike. Two processes differ anyway, so there are several pairs. */
async function foregroundCommand() {
  const samples = { bare: [], guarded: [] };
  const step = together(...times(10).map((_, n) => bash(`touch file-${n}`)));
  for (let pair = 0; pair < sized(3, 1); pair++) {
    const hosts = { bare: await Host.start({ plugin: false }), guarded: await Host.start() };
    for (const host of Object.values(hosts)) await host.evaluate(timeCalls);
    for (let round = 0; round < 22; round++) {
      for (const side of round % 2 ? ['bare', 'guarded'] : ['guarded', 'bare']) {
        await hosts[side].rpc('dispose', (await hosts[side].play([step])).id);
        const taken = await hosts[side].evaluate(() => globalThis.callTimes.splice(0));
        if (round >= 2) samples[side].push(...taken);
      }
    }
    for (const host of Object.values(hosts)) await host.close();
  }
  report(`a foreground command, bare (median of ${samples.bare.length})`, median(samples.bare), 'ms');
  report('  added by the plugin', median(samples.guarded) - median(samples.bare), 'ms', 1);
}

/** Runs inside the host: times each call's end from the last message before it. */
function timeMoves(ctx) {
  let wroteAt;
  globalThis.moveTimes = [];
  ctx.on('agent/inbox/inserted', () => void (wroteAt = performance.now()), { prepend: true });
  ctx.on('tools/result', () => void globalThis.moveTimes.push(performance.now() - wroteAt));
}

async function moves() {
  const host = await Host.start();
  await host.evaluate(timeMoves);
  const sessions = await Promise.all(times(9).map(() => host.begin([bash(host.latch().command)])));
  for (const session of sessions) await session.until(({ calls }) => calls.length === 1);
  await sleep(2500);
  for (const session of sessions) await session.steer('status?').then(() => session.ended());
  report(
    'from a steer to the result of a moved command',
    median(await host.evaluate(() => globalThis.moveTimes)),
    'ms',
    100,
  );
  await host.close();
}

async function costOf(options, timeoutsMs) {
  const host = await Host.start(options);
  host.patienceMs = JOB_SECONDS * 3000;
  const play = async (timeoutMs) => {
    const session = await host.begin(builder('waits', `sleep ${JOB_SECONDS}; echo opened`, { timeoutMs }));
    await session.until(({ answers, status }) => status === 'idle' && answers.includes(BUILT));
    const blockedMs = session.results.reduce((sum, { ms }) => sum + ms, 0);
    const tokens = thousands(inputTokens(session.requests));
    return `${session.requests.length} requests, ${tokens} tokens, ${(blockedMs / 1000).toFixed(0)} s blocked`;
  };
  const cells = await Promise.all(timeoutsMs.map(play));
  await host.close();
  return cells;
}

async function longWaits() {
  const timeoutsMs = [600_000, 30_000, 5000];
  const choices = ['refuse', 'shorten', 'hold'].map((choice) => [choice, { config: { longWaits: choice } }]);
  const row = async ([name, options]) => [name, ...(await costOf(options, timeoutsMs))];
  const rows = await Promise.all([['bare host', { plugin: false }], ...choices].map(row));
  console.log(`A ${JOB_SECONDS} s job, and a model that takes advice`);
  for (const [name, ...cells] of [['longWaits', ...timeoutsMs.map((ms) => `waits of ${ms / 1000} s`)], ...rows]) {
    console.log(`  ${name.padEnd(11)}${cells.map((cell) => cell.padStart(42)).join('')}`);
  }
}

console.log('Waiting, in the real host');
await foregroundCommand();
await moves();
if (sized(true, false)) await longWaits();
