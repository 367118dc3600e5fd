// What the plugin adds to the time from starting a host to its first request.
//
// Whole boots differ by a tenth, so hundreds of pairs cannot resolve 2%. This times the difference
// itself: the host's loader importing and applying the plugin, in a host that booted without it.

import { Host } from '../tests/host/support/host.js';
import { compare, median, report, sized } from './report.js';

async function bareBoot(host) {
  const script = host.script([]);
  const began = performance.now();
  await host.runHeadless(script);
  return script.requests[0].at - began;
}

async function load() {
  const host = await Host.prepare();
  host.configure(undefined, { disabled: true });
  await host.boot();
  const ms = await host.evaluate(async (ctx) => {
    const entry = [...ctx.get('loader').entries()].find(({ options }) => options.id === 'wait-guard');
    const began = performance.now();
    await entry.update({ disabled: null });
    await ctx.get('loader').await();
    return entry.fiber?.uid ? performance.now() - began : Promise.reject(new Error('The plugin did not load.'));
  });
  // A host that is asked to exit just after its boot may take 20 s over it.
  host.child.kill('SIGKILL');
  await host.exited;
  await host.close();
  return ms;
}

const headless = await Host.prepare({ profile: 'headless', plugin: false });
const pairs = [];
for (let round = 0; round < sized(31, 5); round++) {
  const bare = await bareBoot(headless);
  pairs.push({ bare, guarded: bare + (await load()) });
}
await headless.close();
compare('boot to the first request', pairs, 1.02);
report('  loading the plugin', median(pairs.map(({ bare, guarded }) => guarded - bare)), 'ms');
