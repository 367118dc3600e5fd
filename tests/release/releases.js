// The releases whose stored data is tested, and their files. See README.md.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';

import { root } from '../../scripts/workbench.js';

export const RELEASES = ['0.1.0', '0.2.0', '0.3.0'];

export const pathIn = (release, ...path) => join(root, 'tests', 'release', release, ...path);
export const pinned = (release, ...path) => JSON.parse(readFileSync(pathIn(release, ...path), 'utf8'));
