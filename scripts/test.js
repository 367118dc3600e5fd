// Runs the tests: `node scripts/test.js [rust|adapter|quick|host [FILE-NAME…]] [--name PATTERN] [--host NAME|all]…`.

import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { parseArgs } from 'node:util';

import { LANES, runNodeTests } from './node-tests.js';
import { buildAddon, hostName, HOSTS, installTools, node, packPlugin, root, run } from './workbench.js';

/** These hosts run only the short set, unless a file is asked for by name. */
const MIDDLE_HOSTS = ['0.1.2', '0.1.5'];
const SHORT_SET = 'every-host.test.js';
/** Files that take long and share no host with others, so that each runs by itself. The slowest is last. */
const SLOW_FILES = ['replay', 'soak', 'forecast', 'install', 'differential', 'browser'];
/** Zero for a file that is not among them. */
const slowness = (/** @type {string} */ file) => SLOW_FILES.indexOf(basename(file, '.test.js')) + 1;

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

const adapter = () => filesIn('adapter', 'release').map((file) => ({ files: [file] }));

/** The files of one batch lend their booted hosts to each other, so there are only as many batches as fill the lanes. */
function host() {
  const runsAll = (/** @type {string} */ name) => names.length > 0 || !MIDDLE_HOSTS.includes(name);
  const count = Math.floor(LANES / (hosts.filter(runsAll).length || 1)) || 1;
  return hosts.flatMap((name) => {
    const files = filesIn('host').filter((file) => runsAll(name) || file.endsWith(SHORT_SET));
    const sharing = files.filter((file) => slowness(file) === 0);
    const dealt = Array.from({ length: Math.min(count, sharing.length) }, (_, hand) =>
      sharing.filter((_, index) => index % count === hand),
    );
    const alone = files.filter((file) => slowness(file) > 0).map((file) => [file]);
    return [...dealt, ...alone].map((batch) => ({ files: batch, host: name }));
  });
}

/**
 * A guess at how long a batch takes. The longest start first, so that none is left running alone at the end.
 * @param {import('./node-tests.js').Batch} batch
 */
const weight = ({ files }) => files.length + slowness(files[0]);

/** @type {Record<string, {hasRust: boolean, parts: (() => import('./node-tests.js').Batch[])[]}>} */
const SUITES = {
  rust: { hasRust: true, parts: [] },
  adapter: { hasRust: false, parts: [adapter] },
  quick: { hasRust: true, parts: [adapter] },
  host: { hasRust: false, parts: [host] },
  all: { hasRust: true, parts: [host, adapter] },
};

if (!Object.hasOwn(SUITES, suite))
  refuse(`No suite is called "${suite}". There are: ${Object.keys(SUITES).join(', ')}.`);
for (const name of hosts)
  if (!HOSTS.includes(name)) refuse(`No host is called "${name}". There are: ${HOSTS.join(', ')}.`);

const { hasRust, parts } = SUITES[suite];
const batches = parts.flatMap((part) => part()).sort((one, other) => weight(other) - weight(one));
// These steps use one core, so they come first, when the linters of `.ci/run` leave one free.
if (batches.length > 0) {
  installTools();
  buildAddon();
  if (batches.some(({ files }) => files[0].endsWith('install.test.js'))) packPlugin();
  if (parts.includes(host)) {
    for (const name of hosts)
      run(node, [join('scripts', 'prepare-host.js'), '--plugin'], { env: { WAIT_GUARD_HOST: name } });
  }
}
if (hasRust) run('cargo', ['test', '--locked', '--', ...names, ...(values.name ? [values.name] : [])]);
if (batches.length > 0) await runNodeTests(batches, values.name);
