// Runs every formatter, linter and type check. `--fix` lets the formatters write.

import { join } from 'node:path';

import { installTools, node, run, tools } from './workbench.js';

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
run(node, [join(tools, 'typescript', 'bin', 'tsc')]);
run('cargo', ['clippy', '--locked', '--all-targets', '--', '-D', 'warnings']);
