// What the plugin adds to 1,000 calls of a tool that does nothing, in the real host.

import { Host } from '../tests/host/support/host.js';
import { call, times, together } from '../tests/host/support/model.js';
import { compare, sized } from './report.js';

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

const samples = [];
for (let hosts = 0; hosts < sized(10, 1); hosts++) samples.push(...(await trivialCalls()));
compare('1,000 trivial tool calls', samples, 1.03);
