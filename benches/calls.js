// What the plugin adds to 1,000 calls of a tool that does nothing, in the real host.
// `BENCH_CONTROL=1` compares two bare hosts instead, which shows the method's own error.

import { Host } from '../tests/host/support/host.js';
import { call, times, together } from '../tests/host/support/model.js';
import { compare, sized } from './report.js';

const STEPS = times(10).map((_, step) => together(...times(100).map((__, n) => call('ping', { n: step * 100 + n }))));

/**
 * Plays the steps in both hosts, one step each in turn, so that a busy moment of the machine hits both alike.
 * Gives a pair of times for each step: in a sum, one pause of the collector or the disk would drown the rest.
 */
async function inLockstep(sides) {
  const pairs = STEPS.map(() => ({}));
  let releaseOther;
  const play = async ([side, host]) => {
    let began;
    const session = await host.play(async (_script, n) => {
      if (n > 0) pairs[n - 1][side] = performance.now() - began;
      await new Promise((resolve) => {
        releaseOther?.();
        releaseOther = resolve;
      });
      if (n === STEPS.length) releaseOther();
      began = performance.now();
      return STEPS[n];
    });
    await host.rpc('dispose', session.id);
  };
  await Promise.all(sides.map(play));
  return pairs;
}

async function hostWithPing(plugin) {
  const host = await Host.start({ plugin });
  await host.rpc('reportTurnsOnly');
  await host.evaluate((ctx) => {
    const output = { schema: { type: 'string' }, render: (_args, text) => [{ type: 'text', text }] };
    const parameters = { type: 'object', properties: {} };
    ctx.tools.register({ name: 'ping', description: 'ping', parameters, output, execute: async () => 'pong' });
  });
  return host;
}

/** Samples from one pair of processes, after a round that warms them up. */
async function trivialCalls(rounds) {
  const hosts = { bare: await hostWithPing(false), guarded: await hostWithPing(!process.env.BENCH_CONTROL) };
  const sides = Object.entries(hosts);
  await inLockstep(sides);
  const samples = [];
  for (let round = 0; round < rounds; round++) samples.push(...(await inLockstep(sides.reverse())));
  for (const host of Object.values(hosts)) await host.close();
  return samples;
}

const samples = [];
for (let hosts = 0; hosts < sized(10, 1); hosts++) samples.push(...(await trivialCalls(sized(6, 3))));
compare('100 of 1,000 trivial tool calls', samples, 1.08);
const total = (side) => samples.reduce((sum, pair) => sum + pair[side], 0);
console.log(`    the ratio of the total times is ${(total('guarded') / total('bare')).toFixed(3)}`);
