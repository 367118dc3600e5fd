// Runs the tests: `node scripts/test.js [rust|adapter|quick|host [FILE-NAME…]] [--name PATTERN] [--host NAME|all]…`.

import { readdirSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { parseArgs } from 'node:util';

import { runNodeTests } from './node-tests.js';
import { buildAddon, hostName, HOSTS, installTools, node, packPlugin, root, run } from './workbench.js';

/** These hosts run only the short set, unless a file is asked for by name. */
const MIDDLE_HOSTS = ['0.1.2', '0.1.5'];
const SHORT_SET = 'every-host.test.js';
/** Long files start first, going by their size. These take longer than that suggests, and would end up running alone. */
const SLOW_FILES = ['browser.test.js', 'differential.test.js', 'install.test.js', 'soak.test.js'];

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { name: { type: 'string' }, host: { type: 'string', multiple: true, default: [hostName] } },
});
const [suite = 'all', ...names] = positionals;
const hosts = values.host.includes('all') ? HOSTS : values.host;
process.env.WAIT_GUARD_PROFILE ??= 'dev';
// Every boot of the host loads the same few hundred modules.
process.env.NODE_COMPILE_CACHE ??= join(root, '.host', 'compile-cache');

/**
 * @param {string} sentence
 * @returns {never}
 */
function refuse(sentence) {
  console.error(sentence);
  process.exit(2);
}

/** @param {string[]} folders under `tests/` */
function filesIn(...folders) {
  const files = folders
    .flatMap((folder) => readdirSync(join(root, 'tests', folder)).map((file) => join(folder, file)))
    .filter((file) => file.endsWith('.test.js') && (names.length === 0 || names.some((name) => file.includes(name))));
  if (files.length === 0) refuse(`No test file in ${folders.join(' or ')} has ${names.join(' or ')} in its name.`);
  return files.map((file) => join('tests', file));
}

/** @param {import('./node-tests.js').TestFile} test */
const weight = ({ file }) => (SLOW_FILES.includes(basename(file)) ? 1e9 : statSync(join(root, file)).size);

function rust() {
  run('cargo', ['test', '--locked', '--', ...names, ...(values.name ? [values.name] : [])]);
  return [];
}

const adapter = () => filesIn('adapter', 'release').map((file) => ({ file }));

function host() {
  const tests = filesIn('host').flatMap((file) => hosts.map((name) => ({ file, host: name })));
  return tests.filter((test) => names.length > 0 || !MIDDLE_HOSTS.includes(test.host) || test.file.endsWith(SHORT_SET));
}

/** @type {Record<string, (() => import('./node-tests.js').TestFile[])[]>} */
const SUITES = { rust: [rust], adapter: [adapter], quick: [rust, adapter], host: [host], all: [rust, host, adapter] };

if (!Object.hasOwn(SUITES, suite))
  refuse(`No suite is called "${suite}". There are: ${Object.keys(SUITES).join(', ')}.`);
for (const name of hosts)
  if (!HOSTS.includes(name)) refuse(`No host is called "${name}". There are: ${HOSTS.join(', ')}.`);

const tests = SUITES[suite].flatMap((part) => part()).sort((one, other) => weight(other) - weight(one));
if (tests.length > 0) {
  installTools();
  buildAddon();
  if (tests.some(({ file }) => file.endsWith('install.test.js'))) packPlugin();
  if (SUITES[suite].includes(host)) {
    for (const name of hosts)
      run(node, [join('scripts', 'prepare-host.js'), '--plugin'], { env: { WAIT_GUARD_HOST: name } });
  }
  await runNodeTests(tests, values.name);
}
