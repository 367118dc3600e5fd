import assert from 'node:assert/strict';
import { describe, it } from 'node:test';

import { GENERATIONS, hostFor, tick } from './support/fake-host.js';
import { OTHER_PLUGINS } from './support/other-plugins.js';

const RUNNING = '(no new output)\n[status: running]';
const timers = () => process.getActiveResourcesInfo().filter((kind) => kind === 'Timeout').length;

async function heldAgent(host) {
  const agent = host.agent();
  const child = host.startChild(agent);
  agent.followup(host.message());
  await tick();
  assert.equal(agent.status, 'running');
  return { agent, child };
}

for (const generation of GENERATIONS) {
  const isModern = generation !== 'rc.8';
  describe(generation, () => {
    const withJob = (t, config, prepare) => {
      const host = hostFor(t, generation, config, prepare);
      const agent = host.agent();
      const job = host.jobs.start(agent);
      const read = (args, options) => host.call(agent, 'job_output', { job_id: job.id, ...args }, options);
      return { host, agent, job, read };
    };

    /** Plays a turn whose first reply is a long wait, and whose later ones are words. */
    const waitLong = async ({ agent, job }) => {
      const wait = { tool: 'job_output', args: { job_id: job.id, wait: true, timeout_ms: 100_000 } };
      agent.think = () => agent.reply(agent.requests === 1 ? { calls: [wait] } : { text: 'Done.' });
      agent.followup(agent.host.message());
      await tick();
    };

    it("pauses the turn at the model's long wait, and continues it with the job's output", async (t) => {
      const { host, agent, job } = withJob(t);
      await waitLong({ agent, job });
      assert.deepEqual([agent.status, agent.requests, job.waitsAsked], ['idle', 1, []]);
      host.jobs.print(job, '12 passed\n');
      host.jobs.finish(job);
      await tick();
      assert.match(agent.delivered.at(-1).content[0].text, /has ended[^]*12 passed\n\[status: completed\]/);
      assert.deepEqual([agent.requests, host.stderr], [2, []]);
    });

    it("lets a plugin's long wait block", async (t) => {
      const { job, read } = withJob(t, { perCallMaxMs: 5 });
      const { text } = await read({ wait: true, timeout_ms: 10 }, { byPlugin: true });
      assert.deepEqual([text, job.waitsAsked], [RUNNING, [10]]);
    });

    it('lets long waits block under a preset that denies its calls, and tries only one', async (t) => {
      const { host, job, read } = withJob(t, { perCallMaxMs: 5 }, OTHER_PLUGINS['denies own calls']);
      const failed = [];
      host.plugIn('tools/result', ({ name }, { isError }) => isError && failed.push(name));
      for (let n = 0; n < 2; n++) assert.equal((await read({ wait: true, timeout_ms: 10 })).text, RUNNING);
      assert.deepEqual([failed, job.waitsAsked.length], [['job_output'], 2]);
    });

    it('keeps an output that was too long to attach readable, even after an unload', async (t) => {
      const { host, agent, job, read } = withJob(t);
      const output = 'a line of a long log\n'.repeat(1000);
      await waitLong({ agent, job });
      host.jobs.print(job, output);
      host.jobs.finish(job);
      await tick();
      assert.match(agent.delivered.at(-1).content[0].text, /Only the end is shown/);
      host.unload();
      assert.equal((await read()).text, `${output}[status: completed]`);
    });

    it('ends a wait that blocks for a message, and leaves the notice', async (t) => {
      const { host, agent, job, read } = withJob(t);
      const waiting = read({ wait: true, timeout_ms: 15_000 });
      await tick();
      agent.inject(host.message());
      assert.deepEqual([(await waiting).text, job.waitsAsked.length], [RUNNING, 1]);
      host.jobs.finish(job);
      await tick();
      assert.equal(agent.delivered.length, 3, 'the message, the notice and the output');
    });

    for (const [name, prepare] of Object.entries({
      'headless-runner': (host) => host.runtimes.push({ name: 'headless-runner' }),
      headlessStartup: (host) => (host.services.headlessStartup = {}),
      acp: (host) => host.runtimes.push({ name: 'acp' }),
      sdk: (host) => host.runtimes.push({ name: 'sdk-jsonrpc-server' }),
      quiet: (host) => (host.runtimes[0].fibers[0].config.completionDelivery = 'quiet'),
    })) {
      it(`lets a long wait block under ${name}`, async (t) => {
        const { job, read } = withJob(t, { perCallMaxMs: 5 }, prepare);
        assert.deepEqual([(await read({ wait: true, timeout_ms: 10 })).text, job.waitsAsked.length], [RUNNING, 1]);
      });
    }

    it('says once that it cannot see a job which the tool can', async (t) => {
      const hide = (host) =>
        (host.services.jobs = { ...host.services.jobs, get: (id) => host.jobs.service.get(id, 'other') });
      const { host, read } = withJob(t, { perCallMaxMs: 5 }, hide);
      for (let n = 0; n < 2; n++) assert.equal((await read({ wait: true, timeout_ms: 10 })).text, RUNNING);
      assert.deepEqual(host.stderr, [
        '[wait-guard] going on without the wait budget: the job service hides jobs from this plugin',
      ]);
    });

    it('lets a job that has printed be read, where the host can tell, and keeps its output otherwise', async (t) => {
      const { host, job, read } = withJob(t);
      for (let n = 0; n < 3; n++) await read();
      job.printed = 'news';
      assert.match((await read()).text, isModern ? /^news/ : /Refused/);
      host.jobs.finish(job, { silently: true });
      assert.equal((await read()).text.startsWith('news'), !isModern);
    });

    it('ends a looping turn without running the call, or making the next request', async (t) => {
      const { host, agent } = withJob(t);
      const body = t.mock.fn(() => 'same \ud83d');
      const results = [];
      for (let n = 0; n < 6; n++)
        results.push(await host.call(agent, 'pwsh', { command: 'Get-Content a.log' }, { body }));
      assert.deepEqual([body.mock.callCount(), results.at(-1).isError, host.stderr], [3, true, []]);
      assert.deepEqual([await host.request(agent), await host.request(agent)], ['', undefined]);
    });

    it("uses this host's program deadline", async (t) => {
      const { host, agent } = withJob(t);
      const run = (timeoutMs) => {
        const body = async (parent) =>
          (await host.call(agent, 'pwsh', { command: 'make', timeoutMs: 300_000 }, { parent })).text;
        return host.call(agent, 'run_code', { code: 'await tools.pwsh(x)', timeoutMs }, { body });
      };
      assert.match((await run()).text, isModern ? /of its 120 s deadline[^]*own timeoutMs, up to 600000/ : /^$/);
      assert.equal((await run(400_000)).text, '');
    });

    it("places a parse failure in this host's program format", async (t) => {
      const { host, agent } = withJob(t);
      const body = () => Promise.reject(new Error('code run failed (exception): whatever this host says'));
      const run = async (code) => (await host.call(agent, 'run_code', { code }, { body })).text;
      assert.match(await run('f();\nf(`a`nb`);'), /At line 2:\nf\(`a`nb`\);\n {4}\^/);
      assert.equal(/At line 2[^]*inspect/.test(await run('await f();\nreturn g();')), generation === 'late 0.2');
      assert.doesNotMatch(await run('export const a = 1;'), /Use return/);
    });

    it('knows that an agent with nothing but programs has job tools, although the host does not show them', async (t) => {
      const onlyPrograms = (host) => (host.services.tools = { get: (name) => (name === 'run_code' ? {} : undefined) });
      const { host, agent } = withJob(t, undefined, onlyPrograms);
      const body = () => Promise.reject(new Error('code run failed (timeout): execution timed out'));
      assert.match((await host.call(agent, 'run_code', { code: 'f()' }, { body })).text, /run_in_background/);
    });

    it('reminds a run of a job whose facts are partly unreadable, and says so once', async (t) => {
      const host = hostFor(t, generation, undefined, (fake) => (fake.services.headlessStartup = {}));
      const agent = host.agent();
      host.jobs.start(agent, { kind: null });
      agent.followup(host.message());
      await tick();
      assert.match(agent.delivered.at(-1).content[0].text, /will be killed when you finish/);
      assert.match(host.command(agent, '').text, /which it cannot find: fiber.uid/);
      assert.deepEqual(host.stderr, ["[wait-guard] going on without part of the host's jobs facts"]);
    });

    it('holds through the gap between a disposal and its notice, and lists nothing', async (t) => {
      const host = hostFor(t, generation);
      const { agent, child } = await heldAgent(host);
      await host.settle(child, tick);
      await tick();
      assert.deepEqual([agent.turns, agent.requests, agent.status, host.listings], [1, 2, 'idle', 0]);
    });

    for (const how of ['Stop', 'unload']) {
      it(`leaves no timer after ${how}`, async (t) => {
        const host = hostFor(t, generation);
        const before = timers();
        const { agent } = await heldAgent(host);
        assert.equal(timers(), before + 1);
        if (how === 'Stop') agent.cancel();
        else host.unload();
        await tick();
        assert.deepEqual([agent.status, timers()], ['idle', before]);
      });
    }

    it("nudges with the source that this host's log accepts", async (t) => {
      t.mock.timers.enable({ apis: ['setTimeout'] });
      const { agent } = await heldAgent(hostFor(t, generation));
      t.mock.timers.tick(60_001);
      await tick();
      const { source } = agent.delivered[1];
      assert.deepEqual([source.kind, source.plugin], isModern ? ['wait-guard', undefined] : ['plugin', 'wait-guard']);
      assert.ok(source.summary.length <= 120);
    });

    it('ends a child that rests with an unread message, and lets the parent go on even if that does not take', async (t) => {
      t.mock.timers.enable({ apis: ['setTimeout'] });
      const host = hostFor(t, generation);
      const { agent, child } = await heldAgent(host);
      const cancel = t.mock.method(child, 'cancel');
      child.inject(host.message({ kind: 'reminder' }));
      for (const [ms, status, cancels] of [
        [500, 'running', 0],
        [600, 'running', 1],
        [1100, 'idle', 1],
      ]) {
        t.mock.timers.tick(ms);
        await tick();
        assert.deepEqual([agent.status, cancel.mock.callCount()], [status, cancels]);
      }
      assert.match(agent.delivered.at(-1).content[0].text, /never read:\n> words$/);
    });

    it('lets go of a fork whose job settles without a notice', async (t) => {
      const { host, agent, job } = withJob(t);
      job.kind = 'subagent';
      agent.followup(host.message());
      await tick();
      assert.equal(agent.status, 'running');
      host.jobs.finish(job, { silently: true });
      await tick();
      assert.equal(agent.status, 'idle');
    });

    it('finds an out-of-process child through listChildren when listDescendants fails', async (t) => {
      const host = hostFor(t, generation);
      host.services.subagents.listDescendants = () => Promise.reject(new Error('no catalog'));
      host.catalog = [{ id: 'remote', label: 'far away' }];
      host.emit('subagent/start', { id: 'remote', local: false });
      const agent = host.agent();
      agent.followup(host.message());
      await tick();
      assert.match(host.command(agent, '').text, /Turn held .* far away \(remote\)/);
      host.emit('subagent/end', { id: 'remote', local: false });
      await tick();
      assert.equal(agent.status, 'idle');
    });

    it('wakes for every job, or up to the cap', async (t) => {
      for (const [cap, wakes] of [
        [undefined, 6],
        [2, 2],
        [5, 5],
      ]) {
        const host = hostFor(t, generation, { maxConsecutiveWakes: cap });
        const agent = host.agent();
        for (let n = 0; n < 6; n++) await (host.jobs.finish(host.jobs.start(agent)), tick());
        assert.deepEqual([agent.requests, host.shown.length], [wakes, 6 - wakes]);
        agent.followup(host.message());
        await tick();
        assert.equal(agent.delivered.length, 6 + 1, 'each notice by itself, and the message');
      }
    });

    it('places the policy after the subagent section, and keeps its braces from being read as a variable', (t) => {
      const host = hostFor(t, generation, { policyText: 'Wait {{x}}.' });
      const { order, text } = host.sections.get('wait-guard');
      assert.deepEqual([order, text({ agent: host.agent() })], [isModern ? 2800.1 : 116.6, 'Wait { {x}}.']);
    });

    it('tells a subagent how to wait for jobs, and for subagents only if it may start any', (t) => {
      const host = hostFor(t, generation);
      const policy = host.sections.get('wait-guard').text({ agent: host.startChild(host.agent()) });
      assert.deepEqual([/job_output/.test(policy), /subagent/.test(policy)], [true, !isModern]);
    });
  });
}
