import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';

import { builder, BUILT } from './support/builders.js';
import { hostFor, sourceOf } from './support/host.js';
import { background, bash, call, delegate, program, readJob, say, together, waitOnJob } from './support/model.js';
import { borrowHost, sharedHost } from './support/pool.js';

const RUNNING = '(no new output)\n[status: running]';
const calling = (session, count) => session.until(({ calls }) => calls.length === count);

describe('a wait that blocks', { concurrency: true }, () => {
  const [host, bare] = [sharedHost(), sharedHost({ plugin: false })];

  it('is a long one beside a subagent or another job', async () => {
    for (const other of [(work) => delegate(host().script([bash(work)])), background]) {
      const [job, work] = [host().latch(), host().latch()];
      const session = await calling(
        await host().begin([other(work.command), background(job.command), waitOnJob(115_000)]),
        3,
      );
      await sleep(200);
      job.open();
      await session.until(({ results }) => results.length === 3);
      work.open();
      assert.match((await session.ended()).results[2].text, /^opened\n\[status: completed/);
    }
  });

  it('gives way to a queued message with no further request, though other work runs', async () => {
    for (const other of [(work) => delegate(host().script([bash(work)])), background]) {
      const [job, work] = [host().latch(), host().latch()];
      const session = await calling(
        await host().begin([other(work.command), background(job.command), waitOnJob(115_000)]),
        3,
      );
      await session.followup('how is it going?');
      await session.until(({ requests }) => requests.length >= 4);
      assert.match(JSON.stringify(session.requests[3]), /how is it going\?/);
      for (const latch of [job, work]) latch.open();
    }
  });

  it('keeps the next call of its request waiting, as on the bare host', async () => {
    const play = async (one) => {
      const job = one().latch();
      const both = (script) => together(waitOnJob(115_000)(script), bash('cat artifact'));
      const session = await calling(await one().begin([background(`${job.command}; echo new > artifact`), both]), 2);
      await sleep(200);
      job.open();
      return [(await session.ended()).results[2].text, session.requests.length];
    };
    assert.deepEqual(await Promise.all([host, bare].map(play)), [
      ['new\n', 3],
      ['new\n', 3],
    ]);
  });

  it('ends when the person writes, and then no later call of its request overtakes the job', async () => {
    const three = (script) => together(waitOnJob(115_000)(script), waitOnJob(115_000)(script), bash('touch shipped'));
    const session = await host().begin([background(host().latch().command), three]);
    await session.until(({ calls }) => calls.length >= 2);
    await session.steer('wrong branch');
    const [, first, second, third] = (await session.ended()).results.map(({ text }) => text);
    assert.deepEqual([first, second, host().has('shipped')], [RUNNING, RUNNING, false]);
    assert.match(third, /Not run: an earlier call of this step is still running/);
  });

  for (const [name, step] of Object.entries({ wait: waitOnJob(115_000), sleep: bash('sleep 55') })) {
    it(`is a ${name} that a subagent's question ends, where the bare host leaves it unread`, async () => {
      const play = async (one) => {
        const work = one().latch();
        const steps = [delegate(one().script([bash(work.command)])), background(work.command), step];
        const session = await calling(await one().begin(steps), 3);
        await one().rpc('send', session.id, 'steer', 'Which branch?', { kind: 'agent-message' });
        return session;
      };
      const [theirs, ours] = [await play(bare), await play(host)];
      await ours.until(({ script }) => script.texts.some((text) => text.includes('Which branch?')));
      assert.equal(theirs.requests.length, 3);
      await Promise.all([ours.stop(), theirs.stop()]);
    });

    it(`is a ${name} that /wait-guard off ends`, async () => {
      const { command } = host().latch();
      const session = await calling(await host().begin([background(`${command} #`), background(command), step]), 3);
      await sleep(200);
      await session.command('/wait-guard off');
      assert.ok((await session.ended()).results[2].ms < 50_000);
    });
  }

  it('is refused inside a program if it is long, and the model is told though the program hides it', async () => {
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

  it('is any wait of a subagent', async () => {
    const child = host().script([background('sleep 1; echo built'), waitOnJob(115_000)]);
    await host().play([delegate(child)]);
    assert.match(child.texts.join('\n'), /built\n\[status: completed/);
  });
});

describe('a wait that pauses the turn', { concurrency: true }, () => {
  const [host, bare] = [sharedHost({ config: { perCallMaxMs: 300 } }), sharedHost({ plugin: false })];
  const paused = async (steps = [], timeoutMs = 115_000) => {
    const job = host().latch();
    return [await host().play([background(job.command), waitOnJob(timeoutMs), ...steps]), job];
  };

  it('ends it with no request, tells the person, and goes on with the output when the job ends', async () => {
    const [session, job] = await paused();
    assert.deepEqual([session.requests.length, session.turnEnds, session.answers], [2, ['completed'], []]);
    assert.match(session.shown[0], /^Paused, not finished. Waiting for `until /);
    job.open();
    const [result, notice, output] = (await session.ended(2)).script.texts
      .join('\n')
      .split(/^(?=background job|\[wait-guard\] Job \S+ has)/m);
    assert.match(result, /\[status: running\]\n\[wait-guard\] Job bash-\w+ was still running here/);
    assert.match(notice, /finished \[status: completed, exit code: 0\]\.\s*$/);
    assert.match(output, /has ended\. .*\n```\nopened\n\[status: completed, exit code: 0\]\n```/);
    assert.deepEqual([session.requests.length, host().stderr], [3, '']);
  });

  it("goes on at the model's timeout though the job keeps printing", async () => {
    const chatty = 'until [ ! -d "$PWD" ] || [ -e hush ]; do echo tick; sleep 0.2; done';
    const session = await (
      await host().play([background(chatty), waitOnJob(1500), ({ lastJob }) => call('job_kill', { job_id: lastJob })])
    ).ended(2);
    assert.match(
      session.requests[2].texts.join('\n'),
      /The timeout of your wait has passed[^]*is still running[^]*\ntick\n/,
    );
    assert.ok(session.requests[2].at - session.requests[1].at >= 1500);
  });

  it('goes on for a message, and keeps its deadline after the answer', async () => {
    const [session] = await paused([say('It is running.')], 4000);
    await session.followup('status?');
    await session.ended(3);
    assert.match(session.requests[2].texts.join('\n'), /status\?[^]*is still running/);
    assert.match(session.requests[3].texts.join('\n'), /The timeout of your wait has passed/);
  });

  it('goes on when the guard is switched off, and a read after that returns at once', async () => {
    const [session] = await paused([readJob()]);
    await session.command('/wait-guard off');
    await session.ended(2);
    assert.match(session.messagesFrom('wait-guard')[0].text, /was ended early/);
    assert.equal(session.results[2].text, RUNNING);
  });

  /** Runs inside the host: another plugin that deals with one agent as `how` says. */
  function meddle(ctx, id, how, source) {
    const message = (text) => ({ id: crypto.randomUUID(), role: 'user', content: [{ type: 'text', text }], source });
    const isItsRead = (exec) => exec.agent?.id === id && exec.name === 'job_output';
    const isOwnCall = (exec) => isItsRead(exec) && !exec.callId.startsWith('call-');
    let hasActed = false;
    const once = () => !hasActed && (hasActed = true);
    ctx.on('tools/pre-execute', async (exec, next) => {
      if (how !== "denies plugins' calls" || !isOwnCall(exec)) return next();
      globalThis.denials = (globalThis.denials ?? 0) + 1;
      return { kind: 'deny', reason: 'No.' };
    });
    ctx.on('tools/post-execute', async (exec, _result, next) => {
      const adds = how === 'adds a message' && isItsRead(exec) && once();
      return adds ? { ...(await next()), additionalContexts: [message('From the other plugin.')] } : next();
    });
    ctx.on('agent/turn-stopping', ({ agent }) => {
      if (how === 'asks for a correction' && agent.id === id && once()) agent.steer(message('From the other plugin.'));
    });
  }

  for (const how of ['adds a message', 'asks for a correction', "denies plugins' calls"]) {
    it(`takes the requests of the bare host beside a plugin that ${how}`, async () => {
      const play = async (one) => {
        const job = one().latch();
        const session = await one().create(builder('insists', job.command));
        await one().evaluate(meddle, session.id, how, sourceOf('other'));
        await session.followup(session.script.prompt);
        await calling(session, 2);
        await sleep(700);
        job.open();
        await session.until(({ answers, status }) => answers.includes(BUILT) && status === 'idle');
        return session.requests.map(({ texts }) => texts.join('\n').includes('From the other plugin.'));
      };
      const [ours, theirs] = await Promise.all([host, bare].map(play));
      assert.deepEqual(ours, theirs);
      if (how.startsWith('denies')) assert.equal(await host().evaluate(() => globalThis.denials), 1);
    });
  }
});

it('blocks for what the budget allows under longWaits: shorten, and then pauses', async (t) => {
  const host = await borrowHost(t, { config: { longWaits: 'shorten', perCallMaxMs: 500 } });
  const job = host.latch();
  const session = await host.play(builder('insists', job.command));
  assert.ok(session.results[1].ms >= 495 && session.requests.length === 2);
  job.open();
  assert.deepEqual([(await session.ended(2)).requests.length, session.answers], [3, [BUILT]]);
});

it('hands a paused wait back when the plugin is unloaded, unless something has woken the agent first', async (t) => {
  const host = await borrowHost(t);
  const jobs = [host.latch(), host.latch()];
  const [woken, hanging] = await Promise.all(
    jobs.map(({ command }) => host.play([background(command), waitOnJob(115_000)])),
  );
  await host.reload(undefined, { disabled: true });
  await woken.followup('status?');
  assert.match((await hanging.ended(2)).messagesFrom('wait-guard')[0].text, /was ended early/);
  assert.deepEqual([(await woken.ended(2)).requests.length, woken.messagesFrom('wait-guard')], [3, []]);
});

it('keeps a wait that blocks and one that has paused through a change of the settings', async (t) => {
  const host = await borrowHost(t, { config: { perCallMaxMs: 300 } });
  const { command } = host.latch();
  const blocked = await calling(
    await host.begin([background(`${command} #`), background(command), waitOnJob(115_000)]),
    3,
  );
  const paused = await host.play([background(command), waitOnJob(3000)]);
  await host.reload({ perCallMaxMs: 301 });
  await paused.ended(2);
  assert.match(paused.messagesFrom('wait-guard')[0].text, /The timeout of your wait has passed/);
  assert.equal(blocked.results.length, 2);
  await blocked.steer('status?');
  assert.deepEqual([(await blocked.ended()).results[2].text, host.stderr], [RUNNING, '']);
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
    assert.match(seen, /\[wait-guard\] Each short wait.*one long wait.*timeout_ms of the longest/);
    assert.match(seen, /opened\n\[status: completed/);
    assert.equal(host.stderr, '');
  });
});
