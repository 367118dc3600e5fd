// The guard repeats a paced look for the model. Every time here is a tenth of a second in place of half a minute.

import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, it } from 'node:test';

import { background, bash, program, say } from './support/model.js';
import { sharedHost } from './support/pool.js';

const hasMerged = ({ texts }) => texts.some((text) => text.startsWith('merged'));

/** Runs inside the host: counts one agent's looks, and changes the answer just before the last. */
function mergeAt(ctx, id, path, last) {
  let looks = 0;
  ctx.on('tools/execute', (exec, next) => {
    if (exec.agent?.id === id && /tail/.test(exec.arguments.command) && ++looks === last)
      process.getBuiltinModule('node:fs').writeFileSync(path, 'merged');
    globalThis[`looks of ${id}`] = looks;
    return next();
  });
}

async function polling(host, stepsOfRound, rounds, opening = []) {
  const folder = `checks-${Math.random().toString(36).slice(2)}`;
  mkdirSync(join(host.cwd, folder));
  const path = join(host.cwd, folder, 'state.log');
  writeFileSync(path, 'pending');
  const round = stepsOfRound(`tail ${folder}/state.log`);
  const isDone = (script) => hasMerged(script) || script.texts.slice(1).join().includes('Leave it.');
  const session = await host.create(
    (script, n) => opening[n] ?? (isDone(script) ? say('Done.') : round[n % round.length]),
  );
  await host.evaluate(mergeAt, session.id, path, rounds);
  await session.followup(session.script.prompt);
  return Object.assign(session, { looks: () => host.evaluate((_ctx, id) => globalThis[`looks of ${id}`], session.id) });
}

describe('a paced poll', { concurrency: true }, () => {
  const [guarded, bare] = [sharedHost({ config: { pacedPollMs: 100 } }), sharedHost({ plugin: false })];

  for (const [name, steps] of [
    ['in the same call', (look) => [bash(`sleep 0.1; ${look}`)]],
    ['in a call of its own', (look) => [bash(look), bash('sleep 0.1')]],
  ]) {
    it(`of 25 rounds, with its sleep ${name}, takes 10 requests at most and no look more`, async () => {
      const [ours, theirs] = await Promise.all(
        [guarded, bare].map(async (host) => (await polling(host(), steps, 25)).ended()),
      );
      assert.deepEqual(
        [await ours.looks(), await theirs.looks(), ours.refusals, hasMerged(ours.script)],
        [25, 25, [], true],
      );
      assert.ok(ours.requests.length <= 10 && theirs.requests.length > 25, `${ours.requests.length} requests`);
      assert.match(
        ours.results.at(-1).text,
        /^merged\n\[wait-guard\] This call was repeated \d+ time\(s\).*until its result changed/,
      );
    });
  }

  it('is not repeated inside a program', async () => {
    const inProgram = (look) => [
      program(`return (await tools.bash({ command: 'sleep 0.1; ${look}', description: 'run' })).stdout.text`),
    ];
    const session = await (await polling(guarded(), inProgram, 4)).ended();
    assert.deepEqual([await session.looks(), session.requests.length], [4, 5]);
  });

  // A server asks for a pause of five minutes, so the guard is certain to be in it when the test acts.
  for (const how of ['steer', 'followup', 'notice', 'stop']) {
    it(`ends at once for a ${how}, with the last result`, async () => {
      const job = guarded().latch();
      const file = `limited-${how}.log`;
      writeFileSync(join(guarded().cwd, file), 'HTTP/2 429\nRetry-After: 300\n');
      const look = bash(`sleep 0.1; tail ${file}`);
      const session = await guarded().begin([background(job.command), look, look]);
      await session.showing(/Watching `.*`, 2 looks/);
      await (how === 'notice' ? job.open() : session[how]('Leave it.'));
      await session.until(({ results }) => results.length === 3);
      assert.match(session.results[2].text, how === 'stop' ? /aborted/ : /^HTTP\/2 429/);
    });
  }
});
