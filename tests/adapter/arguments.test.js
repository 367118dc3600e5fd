import assert from 'node:assert/strict';
import { it } from 'node:test';

import { boundedArguments, sketch } from '../../host/arguments.js';

it('passes ordinary arguments on as they are', () => {
  for (const given of [{}, '{"cut": ', { file_path: 'a', content: 'x'.repeat(1e6) }, { todos: [{ done: null }] }])
    assert.equal(boundedArguments(given), given);
});

it('leaves out arguments that are huge in any way', () => {
  const cyclic = {};
  cyclic.self = cyclic;
  const huge = 'x'.repeat(1e8);
  for (const given of [{ content: huge }, { a: [{ b: huge }] }, { rows: Array.from({ length: 1e5 }) }, huge, cyclic])
    assert.equal(boundedArguments(given), undefined);
});

it('sketches equal JSON alike, whatever the order of its keys and the arguments that are left out', () => {
  assert.equal(sketch({ a: 1, b: { c: [1, 'x'], d: null } }), sketch({ b: { d: null, c: [1, 'x'] }, a: 1 }));
  assert.equal(sketch({ a: 1, timeout: 5 }, ['timeout']), sketch({ a: 1 }, ['timeout']));
  assert.notEqual(sketch({ a: { timeout: 5 } }, ['timeout']), sketch({ a: {} }, ['timeout']));
});

it('seldom sketches different arguments alike', () => {
  const shapes = (n) => [{ n }, { url: `http://localhost/${n}` }, { x: n % 50, y: Math.floor(n / 50) }, { at: [n, 0] }];
  const sketches = Array.from({ length: 2500 }, (_, n) => shapes(n).map((given) => sketch(given))).flat();
  assert.ok(new Set(sketches).size > 0.99 * sketches.length);
});
