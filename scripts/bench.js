// Prints the figures in docs/figures.md: `node scripts/bench.js [--short] [PART…]`.

import { join } from 'node:path';
import { parseArgs } from 'node:util';

import { installPlugin, node, run } from './workbench.js';

const { values, positionals } = parseArgs({ allowPositionals: true, options: { short: { type: 'boolean' } } });
const env = { BENCH: values.short ? 'short' : 'full' };

// Benchmarks turn on more features of the dependencies, so in one folder the two builds would undo each other.
const OWN_FOLDER = ['--target-dir', join(process.env.CARGO_TARGET_DIR ?? 'target', 'benches')];

const inRust = (/** @type {string} */ name) => () =>
  run('cargo', ['bench', '--locked', '--quiet', ...OWN_FOLDER, '--bench', name], { env });
const inNode = (/** @type {string} */ name) => () => run(node, ['--expose-gc', join('benches', `${name}.js`)], { env });
/** @type {Record<string, () => void>} */
const PARTS = {
  hooks: inRust('hooks'),
  'node-entry': inNode('node-entry'),
  replay: inRust('replay'),
  ...Object.fromEntries(['boot', 'calls', 'turns', 'waits'].map((name) => [name, inNode(name)])),
};

const unknown = positionals.find((name) => !Object.hasOwn(PARTS, name));
if (unknown !== undefined) {
  console.error(`No benchmark is called "${unknown}". There are: ${Object.keys(PARTS).join(', ')}.`);
  process.exit(2);
}
installPlugin();
for (const name of positionals.length > 0 ? positionals : Object.keys(PARTS)) PARTS[name]();
