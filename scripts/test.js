// Runs the tests: `node scripts/test.js [rust|adapter|host [FILE-NAME…]]`.

import { readdirSync } from 'node:fs';
import { join } from 'node:path';

import { installPlugin, installTools, node, root, run } from './workbench.js';

const [only, ...names] = process.argv.slice(2);

/** @param {string} folder */
function runNodeTests(folder) {
  const isWanted = (/** @type {string} */ file) => names.length === 0 || names.some((name) => file.includes(name));
  const files = readdirSync(join(root, folder)).filter((file) => file.endsWith('.test.js') && isWanted(file));
  const options = ['--test', '--test-reporter=spec', '--test-concurrency=1', '--test-timeout=1500000'];
  run(node, [...options, ...files.map((file) => join(folder, file))]);
}

/** @type {Record<string, () => void>} */
const suites = {
  rust: () => run('cargo', ['test', '--locked', ...names]),
  adapter() {
    installTools();
    run(node, [join('scripts', 'build.js')]);
    runNodeTests(join('tests', 'adapter'));
  },
  host() {
    installPlugin();
    runNodeTests(join('tests', 'host'));
  },
};

if (only !== undefined && !Object.hasOwn(suites, only)) {
  console.error(`No suite is called "${only}". There are: ${Object.keys(suites).join(', ')}.`);
  process.exit(2);
}
for (const [name, suite] of Object.entries(suites)) if (only === undefined || only === name) suite();
