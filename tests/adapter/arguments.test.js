import assert from 'node:assert/strict';
import { it } from 'node:test';

import { boundedArguments } from '../../host/hooks/arguments.js';

it('passes ordinary arguments on as they are', () => {
  for (const given of [{}, '{"cut": ', { file_path: 'a', content: 'x'.repeat(1e6) }, { todos: [{ done: null }] }])
    assert.equal(boundedArguments(given, 2 ** 21), given);
});

it('leaves out arguments that are huge in any way', () => {
  const cyclic = {};
  cyclic.self = cyclic;
  const huge = 'x'.repeat(1e8);
  for (const given of [{ content: huge }, { a: [{ b: huge }] }, { rows: Array.from({ length: 1e5 }) }, huge, cyclic])
    assert.equal(boundedArguments(given, 2 ** 21), undefined);
});
