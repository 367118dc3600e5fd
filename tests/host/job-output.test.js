// The output that a model has waited for comes in the same request as whatever wakes it. No other output does.

import assert from 'node:assert/strict';
import { describe, it } from 'node:test';

import { background, bash, call, program, readJob, rejection, say, together, waitOnJob } from './support/model.js';
import { borrowHost, sharedHost } from './support/pool.js';

const outputs = (session) => session.messagesFrom('wait-guard').filter(({ text }) => text.includes('```'));
const count = ({ script }, line) =>
  script.texts
    .join('\n')
    .split('\n')
    .filter((one) => one === line).length;

/** Plays a model until its turn has ended beside its job, lets the job end, and plays the next turn. */
async function woken(host, steps) {
  const job = host.latch();
  const session = await host.play(steps(job.command));
  job.open();
  return session.ended(2);
}

describe('beside the bare host', { concurrency: true }, () => {
  const [guarded, bare] = [sharedHost(), sharedHost({ plugin: false })];

  it('the notice of a job that was never waited on comes alone, under a prompt that stays the same', async () => {
    const play = (host) => woken(host(), (command) => [background(`${command}; echo token=$((6*7))`), say('Waiting.')]);
    const [ours, theirs] = await Promise.all([guarded, bare].map(play));
    const lastNews = ({ script }) => script.texts.at(-1).replace(/bash-\w+|latch-\d+/g, '');
    assert.equal(lastNews(ours), lastNews(theirs));
    assert.doesNotMatch(ours.script.texts.join('\n'), /token=42/);
    assert.equal(new Set(ours.requests.map(({ texts }) => texts[0])).size, 1);
    assert.match(ours.script.texts[0], /To wait for a background job, call job_output with wait: true/);
  });

  it('a model that reads the job all the same gets its output once', async () => {
    const session = await woken(guarded(), (command) => [background(command), waitOnJob(115_000), readJob()]);
    assert.equal(count(session, 'opened'), 1);
  });

  it('a request that fails loses nothing', async () => {
    const session = await woken(guarded(), (command) => [background(command), waitOnJob(115_000), rejection(400)]);
    await session.followup('again');
    assert.equal(count(await session.ended(3), 'opened'), 1);
  });

  it('long output is attached by its end, and then reads as it does on the bare host', async () => {
    const noisy = (command) => background(`${command}; seq 1 5000; echo warning >&2`);
    const [ours, theirs] = await Promise.all([
      woken(guarded(), (command) => [noisy(command), waitOnJob(115_000), readJob(), readJob()]),
      woken(bare(), (command) => [noisy(command), say('Waiting.'), readJob(), readJob()]),
    ]);
    const [{ text }] = outputs(ours);
    assert.ok(Buffer.byteLength(text) <= 8000 && /Only the end[^]*\n5000\n\[stderr\]\nwarning\n/.test(text), text);
    assert.match(ours.messagesFrom('tool-jobs')[0].text, /Read its output with job_output\.$/);
    const lastReads = ({ results }) => results.slice(-2).map((result) => result.text);
    assert.deepEqual(lastReads(ours), lastReads(theirs));
  });

  it('ten noisy jobs add a limited amount to one request, and each can still be read whole', async () => {
    const job = guarded().latch();
    const onEach = (args) => (script) =>
      together(
        ...[...script.texts.join('\n').matchAll(/started background job (\S+)/g)].map(([, job_id]) =>
          call('job_output', { job_id, ...args }),
        ),
      );
    const untilAllEnd = async () => {
      job.open();
      await guarded().until(async () => (await session.state()).inbox.length === 10);
      return call('job_list');
    };
    const starts = Array.from({ length: 10 }, (_, n) => background(`${job.command}; seq 1 4000 # ${n}`));
    const session = await guarded().create([
      together(...starts),
      onEach({ wait: true, timeout_ms: 1 }),
      untilAllEnd,
      onEach(),
    ]);
    await session.followup(session.script.prompt);
    const attached = outputs(await session.ended())
      .map(({ text }) => text)
      .join('');
    assert.ok(attached.length > 8000 && Buffer.byteLength(attached) <= 16_000, `${attached.length} bytes`);
    for (const { text } of session.results.slice(-10))
      assert.match(text, /^opened\n1\n2\n[^]*\n4000\n\[status: completed/);
  });
});

describe('beside other plugins', { concurrency: true }, () => {
  const host = sharedHost({ config: { perCallMaxMs: 300 } });
  /** Runs inside the host: another plugin that deals with one agent's reads as `how` says. */
  function meddle(ctx, id, how) {
    const isIts = (exec) => exec.agent?.id === id && exec.name === 'job_output';
    const stop = () => ctx.agents.get(id).cancel({ kind: 'user' }, { keepInbox: true });
    const decisions = { denies: { kind: 'deny', reason: 'No.' }, asks: { kind: 'ask' } };
    ctx.on('tools/pre-execute', async (exec, next) => (isIts(exec) && decisions[how]) || next(), { prepend: true });
    ctx.on('tools/post-execute', async (exec, { content }, next) => {
      if (isIts(exec) && how === 'sees Stop') stop();
      const text = content[0].text?.replace(/opened|sk-\d{4}/g, '***');
      const feedback = [{ type: 'text', text: 'Withheld.' }];
      if (isIts(exec) && how === 'blocks' && text !== content[0].text) return { kind: 'block', feedback };
      return isIts(exec) && how === 'redacts' ? { kind: 'accept', content: [{ type: 'text', text }] } : next();
    });
    if (how === 'leaves only programs') ctx.agents.get(id).ctx.tools.presentAs(ctx.get('ptcRuntime') ? 'ptc' : 'code');
  }
  async function wokenBeside(how) {
    const job = host().latch();
    const session = await host().play([background(job.command), waitOnJob(115_000)]);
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
    ['blocks', 'Withheld.'],
    ['leaves only programs', 'opened'],
  ]) {
    it(`the output is what the model would have been shown if one ${how}`, async () => {
      assert.match(outputs(await wokenBeside(how))[0].text, new RegExp(`\\n${line.replaceAll('*', '\\*')}\\n`));
    });
  }

  for (const [streams, noise] of [
    ['alone', ''],
    ['beside errors', 'echo warning >&2;'],
  ]) {
    it(`an unfinished line ${streams} is held back from a pause and its deadline, so no half of a secret passes`, async () => {
      const job = host().latch();
      const command = `echo one; printf key=sk-$((2+2)); ${noise} touch ${job.command.split(' ')[3]}.up; ${job.command} >/dev/null; echo $((470+1))`;
      const whenPrinted = async (script) => (
        await host().until(() => host().has(`${job.command.split(' ')[3]}.up`)),
        waitOnJob(1000)(script)
      );
      const session = await host().create([background(command), whenPrinted, waitOnJob(115_000)]);
      await host().evaluate(meddle, session.id, 'redacts');
      await session.followup(session.script.prompt);
      await session.ended(2);
      job.open();
      await session.ended(3);
      assert.doesNotMatch(session.script.texts.join('\n'), /sk-4|^471/m);
      assert.deepEqual(
        [count(session, 'one'), count(session, 'key=***'), count(session, 'warning')],
        [1, 1, noise ? 1 : 0],
      );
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

it('output that was put back outlasts the plugin', async (t) => {
  const host = await borrowHost(t);
  const steps = (command) => [background(`${command}; seq 1 5000`), waitOnJob(115_000), say('Passed.'), readJob()];
  const session = await woken(host, steps);
  await host.reload(undefined, { disabled: true });
  await session.followup('Show me all of it.');
  assert.match((await session.ended(3)).results[2].text, /^opened\n1\n2\n/);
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
