// A browser half that throws while it loads stops the whole web client, whatever that client turns out to lack.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { it } from 'node:test';
import { runInNewContext } from 'node:vm';

const source = readFileSync(new URL('../../client/index.js', import.meta.url), 'utf8');

function fail() {
  throw new Error('broken');
}

/** Loads it into a client with these parts changed, and gives the slots that it took and the faults that it logged. */
function load(changes) {
  const [slots, faults] = [[], []];
  const ctx = {
    effect: (setup) => setup(),
    inject: (_services, callback) => callback(ctx),
    slots: { inject: (_name, register) => register(), register: ({ name }) => slots.push(name) },
    ...changes,
  };
  let plugin;
  runInNewContext(source, {
    window: { __ModuleLoader__: { load: ({ factory }) => (plugin = factory(() => ({}))) } },
    document: { createElement: () => ({}), head: { append() {} } },
    console: { error: (_tag, error) => faults.push(error.message) },
  });
  assert.equal(plugin.inject, undefined, 'a service that it requires could be missing');
  plugin.apply(ctx);
  return { slots, faults };
}

it('takes the slot of the strip, and that of the card in each generation', () => {
  const slots = ['conversation.input.dock', 'settings.plugin.item', 'plugins.bundle.config'];
  assert.deepEqual(load({}), { slots, faults: [] });
});

for (const [name, changes] of Object.entries({
  'services cannot be asked for': { inject: fail },
  'an effect fails': { effect: fail },
  'a slot is unknown': { slots: { inject: fail } },
  'a slot refuses it': { slots: { inject: (_name, register) => register(), register: fail } },
})) {
  it(`only logs the fault if ${name}`, () => {
    assert.deepEqual([...new Set(load(changes).faults)], ['broken']);
  });
}
