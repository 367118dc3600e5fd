import assert from 'node:assert/strict';
import { describe, it } from 'node:test';

import { isHost02 } from '../../scripts/workbench.js';
import { call, program } from './support/model.js';
import { sharedHost } from './support/pool.js';

const DEADLINE_S = isHost02 ? 120 : 600;

const shell = (args) => `await tools.bash({ description: 'd', ...${JSON.stringify(args)} })`;
const resultOf = async (host, code) => (await host().play([program(code)])).results[0].text;

describe('with the default deadline', { concurrency: 4 }, () => {
  const host = sharedHost();

  it('refuses a nested command that outlasts the program, before it starts', async () => {
    const text = await resultOf(host, shell({ command: 'touch started', timeoutMs: 900_000 }));
    assert.match(text, new RegExp(`Refused: timeoutMs 900000 outlasts .* \\d+ s left of its ${DEADLINE_S} s deadline`));
    assert.equal(text.match(/\[wait-guard\]/g).length, 1);
    assert.doesNotMatch(text, /its own timeoutMs/, 'no program may last that long');
    assert.ok(!host().has('started'));
  });

  it('passes what fits, what has no timeout and what runs in the background', async () => {
    const calls = [{ timeoutMs: DEADLINE_S * 500 }, {}, { timeoutMs: 900_000, run_in_background: true }];
    const code = calls.map((args) => shell({ command: 'touch fine', ...args })).join(';');
    assert.equal(await resultOf(host, `${code}; return 'ran'`), 'ran');
  });

  it("advises a program's own timeoutMs only where that works", async () => {
    const code = `${shell({ command: 'touch long', timeoutMs: 300_000 })}; return 'ran'`;
    assert.match(await resultOf(host, code), isHost02 ? /give run_code its own timeoutMs/ : /^ran$/);
    const session = await host().play([call('run_code', { code, description: 'run', timeoutMs: 400_000 })]);
    assert.equal(session.results[0].text, 'ran');
  });

  const failures = {
    'a PowerShell escape': [
      'const a = 1;\nconst c = `Write-Host "a`tb"`;',
      2,
      'const c = `Write-Host "a',
      /3 backticks/,
    ],
    Markdown: [
      'const md = `Use `npm test` and `--watch`.`;',
      1,
      'const md = `Use ',
      /ends the template literal early.* 6 backticks/,
    ],
    'a shell default': ['\n\n\tconst c = `echo ${HOME:-/root}`;', 3, ' const c = `echo ', /pass it on to the shell/],
    'an unterminated string': ['const a = "one\ntwo";', 1, 'const a = ', /string is unterminated/],
    'an unterminated template': ['let x;\nconst a = `one\ntwo', 2, 'const a = ', /template literal is unterminated/],
    'a top-level import': ['// read\nimport fs from "node:fs";', 2, '', /top-level import/],
    'an unclosed bracket': ['if (true) {\n  console.log(1);\n', 1, 'if (true) ', /never closed/],
    'a duplicate let': ['let a = 1;\nlet b = 2; let a = 3;', 2, 'let b = 2; let ', /Fix this place/],
    'a bad regular expression': ['const r = /(/;', 1, 'const r = ', /Fix this place/],
    'an enum': ['const a = 1;\nenum E { x }', 2, '', /Fix this place/],
    'a strict-mode error': ['const a = {};\nwith (a) {}', 2, '', /Fix this place/],
    'a plain typo after wide text': [
      '\tconst s = "中文"; const = 2;',
      1,
      ' const s = "____"; const ',
      /Fix this place/,
    ],
  };
  for (const [name, [code, line, before, cause]] of Object.entries(failures)) {
    it(`places ${name}`, async () => {
      const [error, hint, ...again] = (await resultOf(host, code)).split('\n[wait-guard] ');
      assert.match(error, /^Error: code run failed \(exception\)/);
      const [heading, , caret, explanation] = hint.split('\n');
      assert.match(heading, new RegExp(`line ${line}:`));
      assert.equal(caret, `${' '.repeat(before.length)}^`, hint);
      assert.match(explanation, cause);
      assert.deepEqual(again, []);
    });
  }

  it('advises an import that works', async () => {
    assert.equal(await resultOf(host, 'return typeof (await import("node:fs")).readFileSync'), 'function');
  });

  it('gives no hint for a runtime error, or for what a program prints or throws', async () => {
    const programs = [
      'JSON.parse("{")',
      'eval("let let")',
      'throw "Expression expected"',
      'throw "code run failed (timeout): wall-clock ceiling reached (600000ms)"',
      'console.log("Error: code run failed (timeout): wall-clock ceiling reached (600000ms)"); return 1 + 1',
    ];
    for (const code of programs) assert.doesNotMatch(await resultOf(host, code), /wait-guard/, code);
  });
});

describe('with a short deadline', { concurrency: true }, () => {
  const host = sharedHost({
    config: { slowProgramMs: 300 },
    rows: [
      isHost02
        ? { id: 'ptc-runtime', config: { timeoutMs: 6000 } }
        : { id: 'code-runtime', config: { maxWallMs: 6000 } },
    ],
  });

  it("reads the host's deadline, and counts the time already used", async () => {
    const code = `${shell({ command: 'sleep 1.5; touch a' })}; ${shell({ command: 'touch b', timeoutMs: 5000 })}`;
    assert.match(await resultOf(host, code), /has [0-4](\.\d)? s left of its 6 s deadline/);
  });

  it('notes a slow program', async () => {
    const text = await resultOf(host, `${shell({ command: 'sleep 0.4; touch c' })}; return 'built'`);
    assert.match(text, /^built\n\[wait-guard\] This program ran for .* not a limit on the task/);
  });

  it('explains the deadline, and keeps the error', async () => {
    const text = await resultOf(host, shell({ command: 'sleep 30; touch d' }));
    assert.match(text, /^Error: code run failed \(timeout\)[^]*\n\[wait-guard\] This program hit its 6 s deadline/);
  });
});
