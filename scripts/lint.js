// Runs every formatter, linter and type check. `--fix` lets the formatters write.

import { execFileSync } from 'node:child_process';
import { join } from 'node:path';

import { installTools, node, root, run, tools } from './workbench.js';

const fix = process.argv.includes('--fix');
installTools();
run('cargo', ['fmt', '--all', ...(fix ? [] : ['--check'])]);
run(node, [
  join(tools, 'prettier', 'bin', 'prettier.cjs'),
  fix ? '--write' : '--check',
  '--log-level=warn',
  '**/*.{js,ts}',
]);
run(node, [join(tools, 'oxlint', 'bin', 'oxlint'), '--deny-warnings']);
// The browser half has a project of its own, so that neither half can use the other's globals.
for (const project of ['.', 'client']) run(node, [join(tools, 'typescript', 'bin', 'tsc'), '--project', project]);
run('cargo', ['clippy', '--locked', '--all-targets', '--', '-D', 'warnings']);

// A Rust host that embeds the core builds neither the addon nor the command line.
const CORE_ONLY = ['--locked', '--no-default-features'];
run('cargo', ['clippy', ...CORE_ONLY, '--lib', '--', '-D', 'warnings']);
const tree = execFileSync('cargo', ['tree', ...CORE_ONLY, '--edges=no-dev', '--prefix=none'], {
  cwd: root,
  encoding: 'utf8',
});
const strays = tree.match(/^(napi|clap|zstd|indicatif)\S*/gm);
if (strays) {
  console.error(`Without default features, the crate still depends on ${strays.join(', ')}.`);
  process.exit(1);
}
