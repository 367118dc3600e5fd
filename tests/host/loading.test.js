import assert from 'node:assert/strict';
import { describe, it } from 'node:test';

import { isHost02 } from '../../scripts/workbench.js';
import { hostFor, sourceOf } from './support/host.js';
import { background, bash, call, delegate, say, times, waitOnJob } from './support/model.js';
import { borrowHost } from './support/pool.js';

const look = bash('tail missing.log');

describe('config', () => {
  it('gets one line for each problem, and the rest stands', async (t) => {
    const host = await borrowHost(t, { config: '{probeLimt: 9, youngMs: soon, waitFactor: 2, perCallMaxMs: 700}' });
    const session = await host.play([background(host.latch().command), waitOnJob(800)]);
    assert.match(session.results[1].text, /the wait went on after this call/);
    assert.match(host.stderr, /^\[wait-guard\] .*"probeLimt".* probeLimit .*\n\[wait-guard\] .*youngMs must be .*\n$/);
  });

  for (const cap of ['2.5', '.inf']) {
    it(`fails the load on a cap of ${cap}`, async (t) => {
      const host = await hostFor(t, { profile: 'headless', config: `{maxConsecutiveWakes: ${cap}}` });
      assert.equal(await host.runHeadless(host.script([])), isHost02 ? 0 : 1, '0.2 boots without the plugin');
      assert.match(host.stderr, /maxConsecutiveWakes must be a whole number, 0 or more, not (2.5|"Infinity")/);
    });
  }

  it('traces to stderr under debug', async (t) => {
    const host = await borrowHost(t, { config: { debug: true } });
    await host.play(times(4, look));
    assert.match(host.stderr, /measure=Refuse reason="unchanged"/);
  });

  it('ends a wait at once on unload, with a normal result', async (t) => {
    const host = await borrowHost(t, { whole: true, config: { perCallMaxMs: 500_000, totalBudgetMs: 500_000 } });
    const session = await host.begin([background(host.latch().command), waitOnJob(500_000)]);
    await session.until(({ calls }) => calls.length === 2);
    await host.reload(undefined, { disabled: true });
    await session.ended();
    assert.equal(session.results[1].text, '(no new output)\n[status: running]');
  });
});

describe('company', () => {
  it('mounted twice, it says everything once, and the second takes over', async (t) => {
    const twin = { insert: [{ id: 'twin', name: 'dsh-wait-guard', config: { firstWaitMs: 1000 } }] };
    const host = await borrowHost(t, { config: { firstWaitMs: 1000 }, rows: [twin] });
    const work = host.latch();
    const finish = () => (work.open(), say('waiting'));
    const session = await host.play([
      ...times(4, look),
      delegate(host.script([bash(work.command)])),
      say('early'),
      finish,
    ]);
    assert.equal(session.results[2].text.match(/\[wait-guard\]/g).length, 1);
    assert.equal(session.requests[6].texts.filter((text) => text.includes('still running: helper')).length, 1);
    assert.equal(session.script.texts[0].match(/it is held open/g).length, 1);

    await host.reload(undefined, { disabled: true });
    await session.until(async () => /Mode: on/.test((await session.command('/wait-guard'))?.text));
    assert.equal((await host.play(times(4, look))).refusals.length, 1);
    assert.equal(host.stderr, '');
  });

  it("keeps the host's reminder, and another plugin's denials and edits", async (t) => {
    const host = await borrowHost(t);
    await host.evaluate((ctx) => {
      const denied = { kind: 'deny', reason: 'policy says no' };
      ctx.on('tools/pre-execute', (exec, next) => (exec.arguments.timeout_ms === 99_000 ? denied : next()));
      ctx.on('tools/post-execute', (exec, result, next) =>
        exec.name === 'job_list' && !result.isError
          ? { kind: 'accept', content: [{ type: 'text', text: 'redacted' }] }
          : next(),
      );
    });
    const session = await host.play([
      background(host.latch().command),
      waitOnJob(99_000),
      ...times(3, call('job_list')),
      ...times(3, look),
    ]);
    assert.equal(session.results[1].text, 'Error: policy says no');
    assert.match(session.results[4].text, /^redacted\n\[wait-guard\] Nothing has changed/);
    assert.match(session.results[7].text, /\[wait-guard\] Nothing has changed/);
    assert.ok(session.messagesFrom('repeat-tool-reminder').length > 0);
  });

  it('still ends a loop beside a plugin that adds context to every result, and strands no message', async (t) => {
    const host = await borrowHost(t);
    await host.evaluate((ctx, source) => {
      const context = () => ({
        id: crypto.randomUUID(),
        role: 'user',
        content: [{ type: 'text', text: 'fyi' }],
        source,
      });
      ctx.on('tools/post-execute', async (_exec, _result, next) => ({
        ...(await next()),
        additionalContexts: [context()],
      }));
    }, sourceOf('chatty'));
    const interject = async () => (await session.followup('queued'), look);
    const session = await host.create([interject, ...times(7, look), say('heard')]);
    await session.followup(session.script.prompt);
    await session.ended(2);
    assert.deepEqual(session.turnEnds, ['completed', 'completed']);
    assert.equal(session.messagesFrom('user').at(-1).text, 'queued');
    assert.match(session.shown[0], /Turn ended by the wait guard/);
  });

  it('is not tripped by a jump of the system clock', async (t) => {
    const host = await borrowHost(t);
    const jump = (ms) => async (script) => {
      host.isAltered = true;
      await host.evaluate((_ctx, by) => {
        const before = Date.now;
        Date.now = () => before() + by;
      }, ms);
      return waitOnJob(100)(script);
    };
    const session = await host.play([background(host.latch().command), jump(3_600_000), jump(-7_200_000)]);
    assert.deepEqual(session.refusals, []);
    assert.match((await session.command('/wait-guard')).text, /running for \d\d?(\.\d)? s/);
  });
});
