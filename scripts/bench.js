// Prints every figure in docs/figures.md.

import { join } from 'node:path';

import { installPlugin, node, run } from './workbench.js';

installPlugin();
run('cargo', ['bench', '--locked', '--quiet', '--bench', '*']);
run(node, [join('benches', 'real-host.js')]);
run(node, [join('benches', 'waits.js')]);
