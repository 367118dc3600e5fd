// Runs the tests: `node scripts/test.js [rust|adapter|quick|host [FILE-NAME…]] [--name PATTERN]`.

import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';

import { buildAddon, installPlugin, installTools, node, refreshPlugin, root, run } from './workbench.js';

const { values, positionals } = parseArgs({ allowPositionals: true, options: { name: { type: 'string' } } });
const [only = 'all', ...names] = positionals;
process.env.WAIT_GUARD_PROFILE ??= 'dev';

/** @param {string[]} folders under `tests/` */
function runNodeTests(...folders) {
  const isWanted = (/** @type {string} */ file) => names.length === 0 || names.some((name) => file.includes(name));
  const files = folders
    .flatMap((folder) => readdirSync(join(root, 'tests', folder)).map((file) => join(folder, file)))
    .filter((file) => file.endsWith('.test.js') && isWanted(file));
  if (files.length === 0) {
    console.error(`No test file in ${folders.join(' or ')} has ${names.join(' or ')} in its name.`);
    process.exit(2);
  }
  const options = ['--test', '--test-reporter=spec', '--test-concurrency=1', '--test-timeout=1500000'];
  if (values.name) options.push(`--test-name-pattern=${values.name}`);
  run(node, [...options, ...files.map((file) => join('tests', file))]);
}

const rust = () => run('cargo', ['test', '--locked', '--', ...names, ...(values.name ? [values.name] : [])]);

function adapter() {
  installTools();
  buildAddon();
  runNodeTests('adapter', 'release');
}

function host() {
  if (process.env.WAIT_GUARD_PREBUILT) installPlugin();
  else for (const step of [installTools, buildAddon, refreshPlugin]) step();
  runNodeTests('host');
}

/** @type {Record<string, (() => void)[]>} */
const SUITES = { rust: [rust], adapter: [adapter], quick: [rust, adapter], host: [host], all: [rust, adapter, host] };

if (!Object.hasOwn(SUITES, only)) {
  console.error(`No suite is called "${only}". There are: ${Object.keys(SUITES).join(', ')}.`);
  process.exit(2);
}
for (const suite of SUITES[only]) suite();
