// The plugin's own cost through the Node entry: the adapter and the addon, on a fake host.

import { FakeHost, tick } from '../tests/adapter/support/fake-host.js';
import { median, report } from './report.js';

async function millis(work) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

/** What the plugin adds to one call, in microseconds. `argsOf` varies it, so that none is refused. */
async function hookPair(tool, argsOf, output, count = 2000) {
  const [bare, guarded] = [new FakeHost('rc.8'), new FakeHost('rc.8').load()].map((host) => {
    const agent = host.agent();
    const options = { body: () => output };
    return () =>
      millis(async () => {
        for (let n = 0; n < count; n++) await host.call(agent, tool, argsOf(n), options);
      });
  });
  const added = [];
  for (let round = 0; round < 21; round++) added.push((await guarded()) - (await bare()));
  return (median(added) * 1000) / count;
}

console.log('A pre and post hook pair, through the Node entry');
const log = '12:03:04 Compiling ledger-core v0.8.1\n12:03:05 Compiling ledger-store v0.8.1';
const statement = (n) => `const total${n} = rows.filter((row) => row.size > ${n}).map((row) => row.name).join(', ');\n`;
const code = Array.from({ length: 30 }, (_, n) => statement(n))
  .join('')
  .slice(0, 2048)
  .replace(/[^\n]*$/, '')
  .padEnd(2048);
const edit = (n) => ({ file_path: 'src/a.rs', old_string: `limit = ${n};`, new_string: `limit = ${n + 1};` });
report('an edit', await hookPair('edit', edit, 'updated'), 'µs');
const huge = { file_path: 'a.bin', content: 'x'.repeat(1e8) };
report('a call with 100 MB of arguments', await hookPair('write', () => huge, 'written'), 'µs');
report('a file read, whose result is compared', await hookPair('read', (n) => ({ file_path: `${n}.rs` }), log), 'µs');
report('a shell line that is work', await hookPair('bash', (n) => ({ command: `cargo test -p crate${n}` }), log), 'µs');
const probe = (n) => ({ command: `sleep 2 && tail -n 20 logs/${n}.log | grep -i error` });
report('a bash probe', await hookPair('bash', probe, log), 'µs');
const cmdlets = (n) => ({ command: `Start-Sleep 2; Get-Content .\\logs\\${n}.log -Tail 20 | Select-String error` });
report('a PowerShell probe', await hookPair('pwsh', cmdlets, log), 'µs');
report(
  'a 2 KB program',
  await hookPair('run_code', (n) => ({ code: code.replace('total0', `total_${n}`) }), log),
  'µs',
);
for (const [name, command] of Object.entries({
  'a 1 MB command line': 'cat a '.repeat(175_000),
  '10,000 nested $(': `echo ${'$('.repeat(10_000)}`,
  '64 KB of junk': 'cat \'"`{(;'.repeat(6554),
  '8 KB of junk, which is within the size limit': 'cat \'"`{(;'.repeat(800),
})) {
  report(name, (await hookPair('bash', () => ({ command }), '', 1)) / 1000, 'ms', 50);
}

/** Agents that each make a call, and whose children settle one by one while they are held. */
async function live(host, sessions, childrenEach) {
  const roots = Array.from({ length: sessions }, () => host.agent());
  const children = roots.flatMap((root) => Array.from({ length: childrenEach }, () => host.startChild(root)));
  for (const root of roots) {
    await host.call(root, 'read', { file_path: 'a.rs' });
    root.followup(host.message());
  }
  await tick();
  for (const child of children) await host.settle(child);
  await tick();
  for (const root of roots) host.dispose(root);
}

/** How many times longer `large` takes than `small`, which is a tenth of it. */
async function growth(host, small, large) {
  const ratios = [];
  for (let round = 0; round < 7; round++) {
    const tenSmall = await millis(async () => {
      for (let n = 0; n < 10; n++) await live(host, ...small);
    });
    ratios.push((10 * (await millis(() => live(host, ...large)))) / tenSmall);
  }
  return median(ratios);
}

console.log('Scale, through the Node entry');
for (const [what, small, large] of [
  ['sessions', [1000, 1], [10_000, 1]],
  ['descendants', [1, 1000], [1, 10_000]],
]) {
  const guarded = await growth(new FakeHost('rc.8').load(), small, large);
  report(`time for 10,000 ${what} over that for 1,000`, guarded, 'x', 10);
  report('  the same for the fake host alone', await growth(new FakeHost('rc.8'), small, large), 'x');
}

const host = new FakeHost('rc.8').load();
const heap = () => (globalThis.gc(), process.memoryUsage().heapUsed);
await live(host, 500, 1);
const before = heap();
for (let n = 0; n < 100; n++) await live(host, 500, 1);
report('JavaScript heap left by 100,000 agents', (heap() - before) / 1024, 'KB', 1024);
host.unload();
