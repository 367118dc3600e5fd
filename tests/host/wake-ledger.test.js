import assert from 'node:assert/strict';
import { describe, it } from 'node:test';

import { isHost02 } from '../../scripts/workbench.js';
import { CAP_OF_THREE } from './support/host.js';
import { background, bash, delegate, say, together, waitOnJob } from './support/model.js';
import { borrowHost } from './support/pool.js';

/** A session in which every turn starts one job and ends. `complete` lets the latest job finish. */
async function chain(host) {
  const jobs = [];
  const start = () => (jobs.push(host.latch()), background(jobs.at(-1).command));
  const session = await host.play((_script, n) => (n % 2 === 0 ? start() : say('started')));
  return Object.assign(session, { complete: () => jobs.at(-1).open() });
}

async function expectWakes(session, count) {
  for (let wake = 0; wake < count; wake++) {
    const requests = session.requests.length;
    session.complete();
    await session.until(({ status }) => session.requests.length === requests + 2 && status === 'idle');
  }
}

async function expectParked(session) {
  const requests = session.requests.length;
  session.complete();
  await session.until(async () => {
    const { status, inbox } = await session.state();
    return status === 'idle' && inbox.length === 1;
  });
  // A wake would have begun within the event that put the notice there, long before this second look.
  assert.deepEqual([(await session.state()).status, session.requests.length], ['idle', requests]);
}

describe('waking', () => {
  it('stalls at the fourth completion without the plugin', async (t) => {
    const session = await chain(await borrowHost(t, { plugin: false, rows: CAP_OF_THREE }));
    await expectWakes(session, 3);
    await expectParked(session);
  });

  it('opens six turns for six completions, one each', async (t) => {
    const host = await borrowHost(t);
    const session = await chain(host);
    await expectWakes(session, 6);
    assert.deepEqual([session.turnEnds.length, session.messagesFrom('tool-jobs').length, host.stderr], [7, 6, '']);
  });

  it('wakes for a notice that a failed turn left, and shows one that Stop left', async (t) => {
    const host = await borrowHost(t);
    await host.evaluate((ctx) => {
      ctx.on('agent/turn-stopping', async ({ agent }) => {
        if (globalThis.hasFailed) return;
        while (agent.inbox.nextStep.length === 0) await new Promise((resolve) => setTimeout(resolve, 20));
        globalThis.hasFailed = true;
        throw new Error('the provider is down');
      });
    });
    const [first, second] = [host.latch(), host.latch()];
    const failing = await host.begin([background(first.command), say('started')]);
    await failing.until(({ stepsEnded }) => stepsEnded === 2);
    first.open();
    await failing.ended(2);
    assert.deepEqual([failing.turnEnds, failing.messagesFrom('tool-jobs').length], [['error', 'completed'], 1]);

    const stopped = await host.begin([background(second.command), () => (second.open(), new Promise(() => {}))]);
    await stopped.until(async () => stopped.requests.length === 2 && (await stopped.state()).inbox.length === 1);
    await stopped.stop();
    // rc.8 logs no end for a turn that is stopped while it waits for the model's first byte.
    await stopped.until(({ status }) => status === 'idle');
    assert.match((await stopped.command('/wait-guard')).text, /hear of with your next message: 1/);
    assert.equal(stopped.requests.length, 2);
  });

  it('respects quiet delivery', async (t) => {
    const session = await chain(
      await borrowHost(t, { rows: [{ id: 'tool-jobs', config: { completionDelivery: 'quiet' } }] }),
    );
    await expectParked(session);
    assert.match((await session.command('/wait-guard')).text, /completionDelivery: quiet/);
  });

  it('follows a switch to quiet delivery while the host runs', async (t) => {
    const host = await borrowHost(t, { whole: true });
    await host.reload({ completionDelivery: 'quiet' }, { id: 'tool-jobs' });
    await expectParked(await chain(host));
  });

  it("says so when it lifts a cap that was set on the host's row", async (t) => {
    const host = await borrowHost(t, { rows: [{ id: 'tool-jobs', config: { maxConsecutiveWakes: 1 } }] });
    await expectWakes(await chain(host), 3);
    assert.match(host.stderr, /^\[wait-guard\] woke an agent past the maxConsecutiveWakes of tool-jobs[^\n]*\n$/);
  });

  it("leaves the host's cap alone when switched off, and knows when that is spent", async (t) => {
    const session = await chain(await borrowHost(t, { config: { wakeLedger: false }, rows: CAP_OF_THREE }));
    await expectWakes(session, 3);
    assert.match(
      (await session.command('/wait-guard')).text,
      /only with your next message: it has gone on by itself as often/,
    );
    await expectParked(session);
  });

  for (const config of [{ maxConsecutiveWakes: 2, wakeLedger: false }, { maxConsecutiveWakes: 5 }]) {
    const cap = config.maxConsecutiveWakes;
    it(`parks under ${JSON.stringify(config)}, shows it, and refills on the person's message`, async (t) => {
      const session = await chain(await borrowHost(t, { config }));
      await expectWakes(session, cap);
      await expectParked(session);
      assert.equal(session.shown.length, 1);
      assert.match(session.shown[0], new RegExp(`with your next message[^]*maxConsecutiveWakes: ${cap}`));
      assert.match(
        (await session.command('/wait-guard')).text,
        new RegExp(`your next message: 1[^]*since you last wrote: ${cap} of ${cap} allowed`),
      );

      const turns = session.turnEnds.length;
      await session.followup('back');
      await session.ended(turns + 1);
      assert.equal(session.messagesFrom('tool-jobs').length, cap + 1);
      await expectWakes(session, cap);
      await expectParked(session);
    });
  }

  it('gives wakes for output their budget back without the ledger', { skip: !isHost02 }, async (t) => {
    const config = { maxConsecutiveWakes: 1, wakeLedger: false, wakeOnOutput: ['^opened'] };
    const host = await borrowHost(t, { config });
    const session = await host.create([]);
    for (const turns of [1, 3]) {
      const line = host.latch();
      await session.followup(host.script([background(`${line.command}; tail -f /dev/null`)]).prompt);
      await session.ended(turns);
      line.open();
      await session.ended(turns + 1);
    }
    assert.equal(session.messagesFrom('wait-guard').filter(({ text }) => /^opened$/m.test(text)).length, 2);
  });

  it('names the subagent that a restart has ended, and none that had reported', async (t) => {
    const host = await borrowHost(t);
    host.configure();
    const [quick, slow] = [host.script([say('Fine.')]), host.script([bash(host.latch().command)])];
    const session = await host.begin([delegate(quick, { label: 'lint' }), delegate(slow, { label: 'audit' })]);
    await session.until(() => session.messagesFrom('subagent-settled').length === 1 && slow.requests.length === 1);
    await session.held();
    await host.shutDown();
    await host.boot();
    await host.rpc('resume', session.id);
    await session.showing(/Lost when this session was closed: subagent \S+ \(`audit`\)\. /);
  });

  it('keeps its count over a reload, and wakes for a parked notice once the cap is raised', async (t) => {
    const host = await borrowHost(t, { config: { maxConsecutiveWakes: 2 } });
    const session = await chain(host);
    await expectWakes(session, 2);
    await host.reload({ maxConsecutiveWakes: 2, probeLimit: 5 });
    await expectParked(session);
    await host.reload({ maxConsecutiveWakes: 3 });
    await session.until(() => session.messagesFrom('tool-jobs').length === 3);
  });

  it('does not budget a wait once the cap is spent', async (t) => {
    const host = await borrowHost(t, { config: { maxConsecutiveWakes: 1 } });
    const job = host.latch();
    const session = await host.play([
      background(job.command),
      say('started'),
      background('sleep 1'),
      waitOnJob(115_000),
    ]);
    job.open();
    await session.ended(2);
    assert.match(session.results.at(-1).text, /status: completed/);
  });

  it('can count self-excited wakes only', async (t) => {
    const host = await borrowHost(t, { config: { maxConsecutiveWakes: 1, onlySelfExcitedWakes: true } });
    const jobs = [host.latch(), host.latch(), host.latch()];
    const independent = await host.play([together(...jobs.map(({ command }) => background(command)))]);
    for (const [index, job] of jobs.entries()) {
      job.open();
      await independent.ended(index + 2);
    }
    assert.equal(independent.messagesFrom('tool-jobs').length, 3);
    const excited = await chain(host);
    await expectWakes(excited, 1);
    await expectParked(excited);
  });
});
