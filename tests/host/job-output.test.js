// A job's output comes in the same request as whatever wakes its agent.

import assert from 'node:assert/strict';
import { describe, it } from 'node:test';

import { builder, BUILT } from './support/builders.js';
import { background, bash, program, readJob, rejection, say } from './support/model.js';
import { borrowHost, sharedHost } from './support/pool.js';

const outputs = (session) => session.messagesFrom('wait-guard').filter(({ text }) => text.includes('called for you'));
const count = ({ script }, line) =>
  script.texts
    .join('\n')
    .split('\n')
    .filter((one) => one === line).length;

/** Plays a model until it has ended its turn for its job, lets the job end, and plays the next turn. */
async function woken(host, steps) {
  const job = host.latch();
  const session = await host.play(steps(job.command));
  job.open();
  return session.ended(2);
}

describe('beside the bare host', { concurrency: true }, () => {
  const [guarded, bare] = [sharedHost(), sharedHost({ plugin: false })];

  it('a model that ends its turn takes 3 requests for 4, under a prompt that stays the same', async () => {
    const play = (host) => woken(host(), (command) => builder('ends its turn', command));
    const [ours, theirs] = await Promise.all([guarded, bare].map(play));
    assert.deepEqual([ours.requests.length, theirs.requests.length, ours.answers.at(-1)], [3, 4, BUILT]);
    assert.match(outputs(ours)[0].text, /\n```\nopened\n\[status: completed, exit code: 0\]\n```$/);
    assert.equal(new Set(ours.requests.map(({ texts }) => texts[0])).size, 1);
    assert.match(ours.script.texts[0], /end your turn instead of blocking on it: you will be woken with its output/);
  });

  it('a model that makes one long wait takes 4 requests, whether or not it takes the advice', async () => {
    assert.equal((await woken(guarded(), (command) => builder('waits', command))).requests.length, 4);
    const job = guarded().latch();
    const stubborn = await guarded().begin(builder('insists', job.command));
    await stubborn.until(({ calls }) => calls.length === 3);
    job.open();
    await stubborn.ended();
    assert.deepEqual([stubborn.requests.length, stubborn.refusals.length, count(stubborn, 'opened')], [4, 1, 1]);
  });

  it('a model that reads the job all the same gets its output once', async () => {
    const session = await woken(guarded(), (command) => [background(command), say('Waiting.'), readJob()]);
    assert.equal(count(session, 'opened'), 1);
  });

  it('a request that fails loses nothing', async () => {
    const session = await woken(guarded(), (command) => [background(command), say('Waiting.'), rejection(400)]);
    await session.followup('again');
    assert.equal(count(await session.ended(3), 'opened'), 1);
  });
});

describe('beside other plugins', { concurrency: true }, () => {
  const host = sharedHost();
  /** Runs inside the host: another plugin that deals with one agent's reads as `how` says. */
  function meddle(ctx, id, how) {
    const isIts = (exec) => exec.agent?.id === id && exec.name === 'job_output';
    const stop = () => ctx.agents.get(id).cancel({ kind: 'user' }, { keepInbox: true });
    const decisions = { denies: { kind: 'deny', reason: 'No.' }, asks: { kind: 'ask' } };
    ctx.on('tools/pre-execute', async (exec, next) => (isIts(exec) && decisions[how]) || next(), { prepend: true });
    ctx.on('tools/post-execute', async (exec, { content }, next) => {
      if (isIts(exec) && how === 'sees Stop') stop();
      const text = content[0].text?.replace('opened', '***');
      return isIts(exec) && how === 'redacts' ? { kind: 'accept', content: [{ type: 'text', text }] } : next();
    });
    if (how === 'leaves only programs') ctx.agents.get(id).ctx.tools.presentAs(ctx.get('ptcRuntime') ? 'ptc' : 'code');
  }
  async function wokenBeside(how) {
    const job = host().latch();
    const session = await host().play([background(job.command)]);
    await host().evaluate(meddle, session.id, how);
    job.open();
    return session.until(
      ({ events, status }) => events.filter(({ type }) => type === 'turn/start').length > 1 && status === 'idle',
    );
  }

  for (const how of ['denies', 'asks']) {
    it(`the plain notice is sent if one ${how}`, async () => {
      const session = await wokenBeside(how);
      assert.deepEqual([outputs(session), session.messagesFrom('tool-jobs').length], [[], 1]);
      assert.ok(session.events.every(({ type }) => type !== 'approval/asked'));
    });
  }

  for (const [how, line] of [
    ['redacts', '***'],
    ['leaves only programs', 'opened'],
  ]) {
    it(`the output is what the model would have been shown if one ${how}`, async () => {
      assert.match(outputs(await wokenBeside(how))[0].text, new RegExp(`\\n${line.replaceAll('*', '\\*')}\\n`));
    });
  }

  it('Stop during the read loses neither the notice nor the output', async () => {
    const session = await wokenBeside('sees Stop');
    await session.until(async () => (await session.state()).inbox.length === 2);
    await session.followup('go on');
    await session.until(({ requests, status }) => requests.length === 3 && status === 'idle');
    assert.deepEqual([count(session, 'opened'), session.messagesFrom('tool-jobs').length], [1, 1]);
  });
});

it('a large output is cut as the tool cuts it, and wakeWithOutput: false leaves the call to the model', async (t) => {
  const steps = (command) => [background(`${command}; seq 1 200000`), say('Waiting.'), readJob()];
  const [on, off] = [await borrowHost(t), await borrowHost(t, { config: { wakeWithOutput: false } })];
  const [attached, own] = await Promise.all([woken(on, steps), woken(off, steps)]);
  assert.deepEqual(outputs(own), []);
  assert.ok(outputs(attached)[0].text.length < own.results[1].text.length + 400);
});

it('after a restart, the model and the person are told once which jobs were lost', async (t) => {
  const host = await borrowHost(t);
  const inProgram = program(`await tools.bash({ command: 'sleep 98', description: 'run', run_in_background: true })`);
  const ended = host.latch();
  const session = await host.play([background(ended.command), background('sleep 99'), inProgram, bash('true')]);
  ended.open();
  await session.ended(2);
  await host.shutDown();
  await host.boot();
  for (let opening = 0; opening < 2; opening++) {
    if (opening > 0) await host.rpc('dispose', session.id);
    await host.rpc('resume', session.id);
    await session.until(async () => (await session.state()).inbox.length === 1);
  }
  await session.followup('go on');
  await session.ended(3);
  const names = /: bash-\w+ \(`sleep 99`\), bash-\w+ \(`sleep 98`\)\./;
  assert.equal(session.script.texts.filter((text) => names.test(text)).length, 1, session.script.texts.join('\n'));
  assert.equal(session.shown.filter((text) => names.test(text)).length, 1);
});
