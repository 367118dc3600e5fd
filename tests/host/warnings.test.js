import assert from 'node:assert/strict';
import { it } from 'node:test';

import { hostFor } from './support/host.js';
import { program } from './support/model.js';

/** Runs inside the host: fails one program as a runtime would that parses in another process. */
function failUnparsed(ctx) {
  ctx.on('tools/execute', (exec, next) => {
    if (exec.arguments.code !== 'const = 1') return next();
    const message = 'code run failed (exception): Unexpected token `=`. Expected yield, an identifier, [ or {';
    return { isError: true, content: [{ type: 'text', text: `Error: ${message}` }], error: { message } };
  });
}

async function stderrAfter(test, code, options) {
  const host = await (await hostFor(test, options)).boot();
  await host.evaluate(failUnparsed);
  const [{ text }] = (await host.play([program(code)])).results;
  assert.equal(/\[wait-guard\] .*line 1/.test(text), options.plugin, text);
  await host.shutDown();
  return host.printed.stderr.replace(/node:\d+/g, 'node');
}

it("adds nothing to the host's own warning for a program, and does not hide it", async (t) => {
  const bare = await stderrAfter(t, 'const = 2', { plugin: false });
  assert.match(bare, /ExperimentalWarning: stripTypeScriptTypes/);
  assert.equal(await stderrAfter(t, 'const = 2', { plugin: true }), bare);
});

it('prints no warning where only the guard parses the program', async (t) => {
  assert.equal(await stderrAfter(t, 'const = 1', { plugin: true }), '');
});
