import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';

import { hostFor } from './support/host.js';
import { background, bash, call, delegate, program, readJob, say, waitOnJob } from './support/model.js';
import { borrowHost, sharedHost } from './support/pool.js';

const RUNNING = '(no new output)\n[status: running]';

describe('with the default config', { concurrency: true }, () => {
  const host = sharedHost();

  it('refuses a long wait, and the notice then wakes the agent', async () => {
    const job = host().latch();
    const session = await host().play([
      background(job.command),
      waitOnJob(115_000),
      say('running'),
      waitOnJob(115_000),
    ]);
    assert.match(
      session.results[1].text,
      /^Error: \[wait-guard\] Wait refused: job bash-\w+ has run for [\d.]+ s.*\n.*end the turn/,
    );
    job.open();
    await session.ended(2);
    assert.match(session.results[2].text, /\[status: completed/, 'a settled job is readable with any arguments');
    assert.equal(host().stderr, '');
  });

  it('leaves a long wait alone while a subagent runs', async () => {
    const [job, work] = [host().latch(), host().latch()];
    const child = host().script([bash(work.command)]);
    const session = await host().begin([background(job.command), delegate(child), waitOnJob(115_000)]);
    await session.until(({ calls }) => calls.length === 3);
    job.open();
    await session.until(({ results }) => results.length === 3);
    work.open();
    assert.match((await session.ended()).results[2].text, /^opened\n\[status: completed/);
  });

  it('refuses a long wait inside a program, and tells the model though the program hides it', async () => {
    const hide = ({ lastJob }) =>
      program(`try { await tools.job_output({ job_id: '${lastJob}', wait: true, timeout_ms: 99000 }) } catch {}`);
    const session = await host().play([background(host().latch().command), hide]);
    assert.equal(session.results[1].text.match(/\[wait-guard\] Wait refused/g).length, 1);
  });

  for (const how of ['steer', 'followup']) {
    it(`ends a wait when the person writes (${how}), and the notice still comes`, async () => {
      const job = host().latch();
      const session = await host().begin([background(job.command), waitOnJob(20_000)]);
      await session.until(({ calls }) => calls.length === 2);
      await sleep(200);
      await session[how]('are you there?');
      await session.until(({ status }) => status === 'idle');
      assert.ok(session.results[1].text.startsWith(RUNNING));
      assert.ok(session.results[1].ms < 19_000, 'the wait did not run its course');
      job.open();
      await session.until(() => session.messagesFrom('tool-jobs').length === 1);
    });
  }

  it('returns the result of a job that settles during a wait, with no notice after it', async () => {
    const job = host().latch();
    const session = await host().begin([background(job.command), waitOnJob(20_000)]);
    await session.until(({ calls }) => calls.length === 2);
    await sleep(300);
    job.open();
    await session.ended();
    assert.match(session.results[1].text, /opened\n\[status: completed/);
    assert.deepEqual((await session.state()).inbox, []);
  });

  it('lets Stop end a wait, and keeps the job', async () => {
    const session = await host().begin([background(host().latch().command), waitOnJob(20_000)]);
    await session.until(({ calls }) => calls.length === 2);
    await session.stop();
    await session.ended();
    assert.deepEqual(session.turnEnds, ['aborted']);
    assert.equal((await session.state()).jobs[0].status, 'running');
  });

  it("leaves malformed calls and unknown jobs to the host's own errors", async () => {
    const unknown = call('job_output', { job_id: 'bash-99999', wait: true, timeout_ms: 115_000 });
    const session = await host().play([
      background(host().latch().command),
      unknown,
      waitOnJob('soon'),
      waitOnJob(-5),
      call('job_output', '{"job_id": '),
    ]);
    for (const { isError, text } of session.results.slice(1))
      assert.ok(isError && !text.includes('[wait-guard]'), text);
  });

  it("does not judge a plugin's call", async () => {
    const job = host().latch();
    const session = await host().play([background(job.command)]);
    const args = { job_id: session.script.lastJob, wait: true, timeout_ms: 115_000 };
    const result = host().rpc('callAsPlugin', session.id, 'job_output', args);
    await sleep(300);
    job.open();
    assert.equal((await result).isError, false);
  });

  it('treats a long sleep beside a running job as a wait, and lets a short pause pass', async () => {
    const inProgram = program('await new Promise((done) => setTimeout(done, 90000)); return tools.job_list({})');
    for (const long of [bash('sleep 90; tail build.log'), inProgram]) {
      const { results } = await host().play([background(host().latch().command), bash('sleep 0.2; ls'), long]);
      assert.equal(results[1].isError, false);
      assert.match(results[2].text, /Wait refused.*a sleep of over 20 s/);
    }
  });

  it("does not budget a subagent's wait", async () => {
    const child = host().script([background('sleep 1; echo built'), waitOnJob(115_000)]);
    await host().play([delegate(child)]);
    assert.match(child.texts.join('\n'), /built\n\[status: completed/);
  });
});

describe('with small budgets', { concurrency: true }, () => {
  const host = sharedHost({ config: { perCallMaxMs: 1000, totalBudgetMs: 1500, youngMs: 8000 } });

  it('shortens waits to the budget, and advises with the one that spends it', async () => {
    const session = await host().play([
      background(host().latch().command),
      readJob({ wait: true }),
      readJob({ wait: true }),
    ]);
    assert.match(session.results.map(({ text }) => text).join(), /shortened to [\d.]+ s.*\n.*end the turn/);
    assert.match((await session.command('/wait-guard')).text, /shortened job_output bash-\w+/);
  });

  it('refuses any wait on an old job', async () => {
    const late = async (script) => (await sleep(8100), waitOnJob(500)(script));
    const session = await host().play([background(host().latch().command), late]);
    assert.match(session.results[1].text, /a job older than 8 s is not waited on/);
  });
});

describe('where no notice will wake the agent', () => {
  const longWait = [background('sleep 1; echo built'), waitOnJob(115_000)];
  const situations = {
    'quiet delivery': { rows: [{ id: 'tool-jobs', config: { completionDelivery: 'quiet' } }] },
    'a spent wake cap': { config: { maxConsecutiveWakes: 0 } },
    'the config override': { config: { noticeWakes: 'never' } },
  };
  for (const [name, options] of Object.entries(situations)) {
    it(`admits a long wait under ${name}`, async (t) => {
      const session = await (await borrowHost(t, options)).play(longWait);
      assert.match(session.results[1].text, /built\n\[status: completed/);
    });
  }

  it('says that a queued message ended the wait, since the model cannot see it', async (t) => {
    const host = await borrowHost(t, situations['a spent wake cap']);
    const session = await host.begin([background(host.latch().command), waitOnJob(115_000)]);
    await session.until(({ calls }) => calls.length === 2);
    await session.followup('hello?');
    await session.ended(2);
    assert.match(session.results[1].text, /\[status: running\]\n\[wait-guard\] A message from the user is queued/);
  });

  it('admits a long wait in a headless run, and advises one after short ones', async (t) => {
    const host = await hostFor(t, { profile: 'headless' });
    const job = host.latch();
    const finish = (script) => (job.open(), waitOnJob(115_000)(script));
    const script = host.script([background(job.command), waitOnJob(50), waitOnJob(50), waitOnJob(50), finish]);
    assert.equal(await host.runHeadless(script), 0);
    const seen = script.texts.slice(1).join('\n');
    assert.match(seen, /\[wait-guard\] Each short wait.*one long wait.*timeout_ms: 600000/);
    assert.match(seen, /opened\n\[status: completed/);
    assert.equal(host.stderr, '');
  });
});
