// The guard repeats a paced look for the model. Every time here is a tenth of a second in place of half a minute.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { describe, it } from 'node:test';

import { hostFor } from './support/host.js';
import { background, bash, program, say, times, together } from './support/model.js';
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

/** A server on loopback that answers its nth request with `reply(n)`: a status, a body and headers. */
async function serving(test, reply) {
  const times = [];
  const server = createServer((_request, response) => {
    const [status, body, headers] = reply(times.push(performance.now()));
    response.writeHead(status, headers).end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  test.after(() => server.close());
  return { url: `http://127.0.0.1:${server.address().port}`, times };
}

describe('a paced poll', { concurrency: true }, () => {
  const [guarded, bare] = [
    sharedHost({ config: { pacedPollMs: 100, perCallMaxMs: 600_000 } }),
    sharedHost({ plugin: false }),
  ];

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

  const get = (url) => bash(`sleep 0.1; curl -si '${url}'`);
  /** Each gives the server's reply, and the step that the model makes twice. */
  const LEFT_ALONE = {
    'a build trigger': [[200, 'queued'], (url) => get(`${url}/job/site/build`)],
    'a message in a query': [[200, 'sent'], (url) => get(`${url}/status?message=done`)],
    'a URL in a variable': [[200, 'ok'], (url) => bash(`sleep 0.1; HOOK=${url}/status; curl -s "$HOOK"`)],
    'a failed login': [[401, 'who are you?'], (url) => get(`${url}/status`)],
    'a rate limit without a time': [[429, 'slow down'], (url) => get(`${url}/status`)],
    'a request with another call': [[503, 'down'], (url) => together(get(`${url}/health`), bash('true'))],
  };
  for (const [name, [reply, step]] of Object.entries(LEFT_ALONE)) {
    it(`sends no more requests than the bare host for ${name}`, async (t) => {
      const requestsUnder = async (host) => {
        const server = await serving(t, () => reply);
        await host.play(times(2, step(server.url)));
        return server.times.length;
      };
      assert.deepEqual(await Promise.all([requestsUnder(guarded()), requestsUnder(bare())]), [2, 2]);
    });
  }

  it('of a status page ends when a time stamp moves that stood still between the looks of the model', async (t) => {
    const page = (n) => JSON.stringify({ deployed: n < 5 ? '09:10:00' : '09:55:00', now: `10:00:0${n}` });
    const server = await serving(t, (n) => [200, page(n)]);
    const session = await guarded().play(times(3, bash(`sleep 0.1; curl -s ${server.url}/status`)));
    assert.equal(server.times.length, 5);
    assert.match(session.results[2].text, /09:55:00[^]*until its result changed/);
  });

  it('waits until the date in Retry-After', async (t) => {
    const headers = { date: 'Mon, 09 Mar 2026 14:07:00 GMT', 'retry-after': 'Mon, 09 Mar 2026 14:07:01 GMT' };
    const server = await serving(t, (n) => (n < 3 ? [429, 'wait', headers] : [200, 'up']));
    await guarded().play(times(2, get(`${server.url}/health`)));
    assert.ok(server.times[2] - server.times[1] >= 1000, String(server.times));
  });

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

it('a headless run that polls with short sleeps is slowed, and reports what the bare host does', async (t) => {
  async function run(plugin) {
    const host = await hostFor(t, { profile: 'headless', plugin, config: { pacedPollMs: 400 } });
    const bin = join(host.folder, 'bin');
    mkdirSync(bin);
    const stub = 'echo >> looks; if [ $(wc -l < looks) -lt 7 ]; then echo pending; else echo failed; fi';
    writeFileSync(join(bin, 'gh'), `#!/bin/sh\n${stub}\n`, { mode: 0o755 });
    host.env = { PATH: `${bin}:${process.env.PATH}` };
    const script = host.script(({ texts }) => {
      if (texts.at(-1).includes('[wait-guard]')) return say('It is still pending.');
      return texts.at(-1).startsWith('failed') ? say('The checks failed.') : bash('sleep 0.01; gh pr checks 7');
    });
    const code = await host.runHeadless(script);
    const looks = readFileSync(join(host.cwd, 'looks'), 'utf8').length;
    return { outcome: [code, host.stdout.trim(), looks], lateMs: script.requests[7]?.at - script.requests[4]?.at };
  }
  const [ours, theirs] = await Promise.all([run(true), run(false)]);
  assert.deepEqual([ours.outcome, theirs.outcome], times(2, [0, 'The checks failed.', 7]));
  assert.ok(ours.lateMs >= 3 * 350, `${ours.lateMs} ms`);
});
