// Everything in which a guarded session has done worse than the bare one. Each fault reads `KIND` or `KIND: DETAIL`.

import { COSTS } from './cost.js';
import { HARMS } from './harm.js';

export const faultsOf = (runs) => [...HARMS, ...COSTS].flatMap((check) => [...check(runs)]);
export const kindOf = (fault) => fault.split(':')[0];
