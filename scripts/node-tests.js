// Runs batches of test files side by side, each batch in a process of its own. They spend much of their time waiting.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { availableParallelism } from 'node:os';

import { environment, node, root } from './workbench.js';

export const LANES = Number(process.env.WAIT_GUARD_LANES ?? Math.min(2 * availableParallelism() + 1, 12));
const HUNG_AFTER_MS = 1_500_000;
const IN_ONE_PROCESS = ['--test', '--experimental-test-isolation=none'];

/** @typedef {{files: string[], host?: string}} Batch */

/**
 * @param {Batch} batch
 * @param {string[]} options for Node
 * @param {boolean} isAlone then its output need not wait for its end
 */
async function runBatch({ files, host }, options, isAlone) {
  const started = performance.now();
  const child = spawn(node, [...IN_ONE_PROCESS, '--test-reporter=spec', ...options, ...files], {
    cwd: root,
    env: environment(host ? { WAIT_GUARD_HOST: host } : {}),
    stdio: ['ignore', isAlone ? 'inherit' : 'pipe', isAlone ? 'inherit' : 'pipe'],
    timeout: HUNG_AFTER_MS,
  });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream?.setEncoding('utf8').on('data', (text) => (output += text));
  const [code] = await once(child, 'close');
  const title = `${files.join(', ')}${host ? ` on host ${host}` : ''} (${((performance.now() - started) / 1000).toFixed(1)} s)`;
  if (!isAlone)
    console.log(
      `── ${title}\n${output.replace(/^ℹ (tests|suites|pass|fail|cancelled|skipped|todo|duration_ms) .*\n/gm, '')}`,
    );
  return { title, hasPassed: code === 0 };
}

/**
 * Starts the batches in order, and exits if any failed.
 * @param {Batch[]} batches
 * @param {string} [namePattern]
 */
export async function runNodeTests(batches, namePattern) {
  const options = namePattern ? [`--test-name-pattern=${namePattern}`] : [];
  const queue = batches.values();
  /** @type {string[]} */
  const failed = [];
  const lane = async () => {
    for (const batch of queue) {
      const { title, hasPassed } = await runBatch(batch, options, batches.length === 1);
      if (!hasPassed) failed.push(title);
    }
  };
  await Promise.all(Array.from({ length: LANES }, lane));
  for (const title of failed) console.error(`Failed: ${title}`);
  if (failed.length > 0) process.exit(1);
  console.log(`All ${batches.flatMap(({ files }) => files).length} test files passed.`);
}
