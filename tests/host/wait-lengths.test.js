import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';

import { isHost02 } from '../../scripts/workbench.js';
import { hostFor } from './support/host.js';
import { background, bash, call, program, say, waitOnJob } from './support/model.js';
import { borrowHost, sharedHost } from './support/pool.js';

const calling = (session, count) => session.until(({ calls }) => calls.length === count);
const latest = (script) => script.texts.slice(script.requests.at(-2)?.texts.length).join('\n');

/** Waits this long at a time until the job has ended. With `takesAdvice` it ends its turn when told to. */
const waiter = (command, timeoutMs, takesAdvice) => (script, n) => {
  if (n === 0) return background(command);
  if (/^built$/m.test(script.texts.join('\n'))) return say('It is built.');
  return takesAdvice && /end the turn/.test(latest(script)) ? say('Running.') : waitOnJob(timeoutMs)(script);
};
const built = (session) =>
  session.until(({ answers, status }) => status === 'idle' && answers.at(-1) === 'It is built.');

it('lets the short waits of a headless model grow', async (t) => {
  const host = await hostFor(t, { profile: 'headless' });
  const script = host.script(waiter('sleep 4; echo built', 200));
  assert.equal(await host.runHeadless(script), 0);
  assert.equal(host.stdout.trim(), 'It is built.');
  assert.ok(script.requests.length <= 8, `${script.requests.length} requests`);
});

describe('with longWaits: hold', { concurrency: true }, () => {
  const host = sharedHost({ config: { longWaits: 'hold', perCallMaxMs: 500, totalBudgetMs: 500 } });
  const bare = sharedHost({ plugin: false });

  for (const timeoutMs of [300, 115_000]) {
    it(`costs no more requests than the bare host, for waits of ${timeoutMs} ms`, async () => {
      const play = async (one) => built(await one.begin(waiter('sleep 3; echo built', timeoutMs, true)));
      const [guarded, without] = await Promise.all([host(), bare()].map(play));
      assert.deepEqual(guarded.refusals, []);
      assert.ok(guarded.requests.length <= without.requests.length);
    });
  }

  it('ends a long wait when the person writes', async () => {
    const session = await calling(await host().begin([background(host().latch().command), waitOnJob(600_000)]), 2);
    await session.steer('status?');
    assert.equal((await session.ended()).results[1].text, '(no new output)\n[status: running]');
  });

  it('ends a sleep when its job finishes, and still makes the look after it', async () => {
    const job = host().latch();
    const steps = [background(`${job.command} > built.log`), bash('sleep 55; cat built.log')];
    const session = await calling(await host().begin(steps), 2);
    job.open();
    await session.ended();
    assert.match(session.results[1].text, /^opened\n/);
    assert.ok(session.results[1].ms < 50_000);
    assert.match(session.script.texts.join('\n'), /The sleep was ended after .* has finished: job bash-/);
  });

  const look = 'return (await tools.bash({ command: "SLEEPecho awake", description: "run" })).stdout.text';
  const sleepers = {
    "a program's command": look.replace('SLEEP', 'sleep 55; '),
    'a program': `await new Promise((done) => setTimeout(done, 55_000)); ${look.replace('SLEEP', '')}`,
  };
  for (const [sleeper, code] of Object.entries(sleepers)) {
    it(`skips the sleep of ${sleeper} for a job that has finished already`, async () => {
      const afterTheNotice = async () => {
        await host().until(async () => (await session.state()).jobs[0].status === 'completed');
        return program(code);
      };
      const session = await host().create([background('sleep 0.2'), afterTheNotice]);
      await session.followup(session.script.prompt);
      assert.match((await session.ended()).results[1].text, /^awake/);
      assert.match(session.script.texts.join('\n'), /The sleep was ended after 0 s, as this has finished: job bash-/);
    });
  }
});

it('wakes once on a burst of matching lines, which it gives through the tool hooks, or says that it cannot', async (t) => {
  const host = await borrowHost(t, { config: { wakeOnOutput: ['^ready', 'ERROR'] } });
  const [up, down] = [host.latch(), host.latch()];
  const server = background(`${up.command}; printf 'ready 1\\nready 2\\n'; ${down.command}`);
  const session = await host.play([bash('echo ready 0'), server, say('Starting.')]);
  if (!isHost02) return assert.match((await session.command('/wait-guard')).text, /wakeOnOutput.*cannot show/);
  // A job that fails at its matching line wakes its agent with its notice alone.
  const crash = host.latch();
  const crashed = await host.play([background(`${crash.command}; echo ERROR; exit 1`)]);
  crash.open();
  await crashed.ended(2);
  up.open();
  await session.ended(2);
  const [wake, output, ...more] = session.messagesFrom('wait-guard').map(({ text }) => text);
  assert.deepEqual([/ready/.test(wake), more, crashed.requests.length], [false, [], 3]);
  assert.match(output, /is still running[^]*\nopened\nready 1\nready 2\n\[status: running\]/);
  assert.equal(host.stderr, '');
});

describe("in host 0.2's experimental bundles", { concurrency: true, skip: !isHost02 }, () => {
  const row = (name) => ({ id: `extra-${name}`, name: `@deepseek-ai/dsh-${name}` });
  const replaced = ['', '-control', '-list-agents', '-fork'].map((end) => ({
    id: `tool-subagent${end}`,
    disabled: true,
  }));
  const terminals = {
    id: 'terminals',
    name: 'cordis:group',
    group: true,
    isolate: { terminals: true },
    config: ['terminal', 'terminal-bash', 'tool-terminal'].map(row),
  };
  const team = ['experimental-agent-team', 'experimental-tool-agent-team'].map(row);
  const host = sharedHost({ rows: [...replaced, { insert: [terminals, ...team] }] });

  it('ends wait_agent when the person writes, and the teammate goes on', async () => {
    const work = host().latch();
    const mate = host().script([bash(work.command), say('Done.')]);
    const spawn = call('spawn_teammate', { name: 'auditor', description: 'audit', prompt: mate.prompt });
    const once = () => host().until(() => mate.requests.length > 0);
    const session = await host().begin([spawn, () => once().then(() => call('wait_agent', { timeout_ms: 600_000 }))]);
    await calling(session, 2);
    await sleep(200);
    await session.steer('status?');
    await session.until(({ results }) => results.length === 2);
    assert.deepEqual([session.results[1].text, session.results[1].isError], ['{"timedOut":true}', false]);
    work.open();
    await host().until(() => mate.requests.length === 2);
  });

  it("ends an empty terminal_send when the person writes, and leaves the terminal's program running", async () => {
    const send = (text) => (script) =>
      call('terminal_send', { sessionId: /pty-[\w-]+/.exec(script.texts.join('\n'))[0], text });
    const chatty =
      'until [ -e talk ]; do sleep 0.1; done; until [ -e hush ]; do echo tick; sleep 0.1; done; touch survived';
    const session = await host().begin([call('terminal_open', { type: 'shell' }), send(chatty), send('')]);
    await calling(session, 3);
    await host().play([bash('touch talk; sleep 0.5')]);
    await session.steer('status?');
    await session.ended();
    assert.match(session.results[2].text, /tick\s+\[wait: timeout\]\n\[session: running\]/);
    assert.ok(session.results[2].ms < 25_000);
    await host().play([bash('touch hush')]);
    await session.until(() => host().has('survived'));
  });
});
