// The live demo, with a scripted endpoint on loopback in the place of the provider.

import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { it } from 'node:test';

import { hostName, root } from '../../scripts/workbench.js';
import { liveReport, NoSandbox } from './demo/live.js';
import { standIn } from './demo/stand-in.js';
import { TASKS } from './demo/tasks.js';
import { rejection, say, startModel, times } from './support/model.js';

const SPEED = 100;

/** The values of a measure in the report, for each task that has it: without the guard, and with it. */
const valuesOf = (report, measure) =>
  report
    .split('\n')
    .map((line) => line.split(/ {3,}/))
    .filter(([, name]) => name === measure)
    .map((cells) => cells.slice(2));

// The other hosts' executables find no sandbox.
it('measures every task, and tells right answers from wrong ones', { skip: hostName !== 'rc.8' }, async (t) => {
  const model = await startModel();
  t.after(() => model.close());
  // The first task gets a made-up answer in one host, and a failed request in the other.
  const mishaps = [say('FAILED test_00000000'), rejection(400)];
  const script = model.script((asked) => {
    const reply = standIn(asked);
    return reply.text?.startsWith('FAILED') ? mishaps.pop() : reply;
  });

  const report = await liveReport({ key: 'none', url: model.url }, { speed: SPEED }).catch((error) => {
    if (!(error instanceof NoSandbox)) throw error;
    assert.equal(script.requests.length, 0);
    t.skip(error.message);
  });
  if (!report) return;

  assert.deepEqual(
    valuesOf(report, 'right answer').map(String),
    ['no,no', ...times(TASKS.length - 1, 'yes,yes')],
    report,
  );
  assert.deepEqual(valuesOf(report, 'a turn was stopped'), [['no', 'yes']]);
  assert.match(valuesOf(report, 'you are heard in').join(), /^([\d.]+ s,?){4}$/);
  assert.equal(report.match(/guard, "Runs a slow test suite": a turn failed: .*rejected/g).length, 1);

  // The endpoint reports 1,000 input tokens and 20 output tokens for each request that it answers.
  const requests = valuesOf(report, 'requests').at(-1).map(Number);
  assert.equal(requests[0] + requests[1], script.requests.length - 1);
  assert.deepEqual(
    valuesOf(report, 'input tokens (cached)').at(-1),
    requests.map((count) => `${count}k (0k)`),
  );
  assert.deepEqual(
    valuesOf(report, 'output tokens').at(-1),
    requests.map((count) => `${count * 20}`),
  );
});

it('says what is missing before it builds or sends anything', () => {
  const demo = (env, flag) =>
    spawnSync(process.execPath, [join(root, 'tests', 'host', 'demo.js'), flag], { env, encoding: 'utf8' });
  for (const [env, flag, advice] of [
    [{ DEEPSEEK_API_KEY: 'none' }, '--live', /^The live demo needs DEEPSEEK_API_KEY, and DEEPSEEK_BASE_URL .*\n$/],
    [{}, '--lvie', /^Run either .*\n$/],
  ]) {
    const { status, stdout, stderr } = demo(env, flag);
    assert.deepEqual([status, stdout], [2, '']);
    assert.match(stderr, advice);
  }
});
