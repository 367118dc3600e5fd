// The time from starting a headless host to its first request, with the plugin and without.

import { Host } from '../tests/host/support/host.js';
import { compare, sized } from './report.js';

const SIDES = ['bare', 'guarded'];

/** Each side boots from the same files every time, so that they are as warm as a user's. */
async function boot(host) {
  const script = host.script([]);
  const began = performance.now();
  await host.runHeadless(script);
  return script.requests[0].at - began;
}

const hosts = {};
for (const side of SIDES)
  await boot((hosts[side] = await Host.prepare({ profile: 'headless', plugin: side === 'guarded' })));
const pairs = [];
for (let round = 0; round < sized(150, 12); round++) {
  const pair = {};
  // The order swaps, so that drift hits both alike.
  for (const side of round % 2 ? SIDES : SIDES.toReversed()) pair[side] = await boot(hosts[side]);
  pairs.push(pair);
}
for (const host of Object.values(hosts)) await host.close();
compare('boot to the first request', pairs, 1.02);
