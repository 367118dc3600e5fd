import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';

import { isHost02 } from '../../scripts/workbench.js';
import { background, bash, call, program, say, times, together } from './support/model.js';
import { borrowHost, sharedHost } from './support/pool.js';

const MOVED = /\[still running after (\d+)ms; moved to background job ([\w-]+)\]/;
const shellTimeout = (timeoutMs, more) => [{ id: 'bash-sandbox', config: { timeoutMs, ...more } }];
/** What the guard read for the model with the last notice. */
const lastOutput = ({ script }) => /```\n([^]*)\n```$/.exec(script.texts.at(-1))[1];
const notices = (session) => session.messagesFrom('tool-jobs');
const calling = (session, count = 1) => session.until(({ calls }) => calls.length === count);
const heard = (session, words) => session.until(({ script }) => script.texts.some((text) => text.includes(words)));

describe('when the person writes', { concurrency: true }, () => {
  const host = sharedHost({ config: { perCallMaxMs: 3000 } });

  it('moves the command, holds back the rest of its step, and loses no output', async () => {
    const job = host().latch();
    const step = together(bash(`echo early; echo warning >&2; ${job.command}; exit 3`), bash('touch overtook'));
    const session = await calling(await host().begin([step, say('Yes.')]));
    await session.steer('are you there?');
    await session.ended();
    const [moved, second] = session.results;
    assert.match(moved.text, /^early\n\[stderr\]\nwarning\n\[still running after/);
    assert.ok(Number(MOVED.exec(moved.text)[1]) >= 2000 && Number(MOVED.exec(moved.text)[1]) < 50_000);
    assert.match(second.text, /Not run: an earlier call of this step is still running, as background job bash-/);
    assert.equal(host().has('overtook'), false);
    assert.match(session.requests[1].texts.join('\n'), /are you there\?/);
    assert.match((await session.command('/wait-guard')).text, /moved to the background:\n.*bash-.*Still running/);

    job.open();
    await session.ended(2);
    assert.match(notices(session)[0].text, /finished \[status: completed, exit code: 3\]/);
    assert.equal(lastOutput(session), 'opened\n[status: completed, exit code: 3]');
    assert.equal(host().stderr, '');
  });

  it('moves it later for a queued message, which the model is told to read', async () => {
    const session = await calling(await host().begin([bash(host().latch().command), say('Running.')]));
    await session.followup('next question');
    await heard(session, 'next question');
    assert.ok(Number(MOVED.exec(session.results[0].text)[1]) >= 3000);
    assert.match(session.requests[1].texts.join('\n'), /queued behind this turn. End the turn to read it/);
  });

  it('answers every look at a moved command at once', async () => {
    const look = ({ texts }) => call('job_output', { job_id: MOVED.exec(texts.join('\n'))[2] });
    const session = await calling(await host().begin([bash(host().latch().command), look, look, look]));
    await session.steer('status?');
    const looks = (await session.ended()).results.slice(1).map(({ text }) => /status: (\w+)/.exec(text)[1]);
    assert.deepEqual(looks, ['running', 'running', 'running']);
  });

  it('names the job once to a model that starts the command again', async () => {
    const { command } = host().latch();
    const session = await calling(await host().begin([bash(command), background(command), background(command)]));
    await session.steer('status?');
    await session.ended();
    const named = session.script.texts.join('\n').match(/already running as your background job [\w-]+/g);
    assert.deepEqual(named, [`already running as your background job ${MOVED.exec(session.results[0].text)[2]}`]);
  });

  it('kills a moved command at Stop while the message is unanswered, and wakes no one', async () => {
    const own = host().latch();
    const steps = [background(own.command), bash(host().latch().command), () => new Promise(() => {})];
    const session = await calling(await host().begin(steps), 2);
    await session.steer('wrong branch');
    await session.until(({ requests }) => requests.length === 3);
    await session.stop();
    const statuses = async () => (await session.state()).jobs.map(({ status }) => status).join();
    await session.until(async () => (await statuses()) === 'running,killed');
    // The job that the model started itself still wakes it, and that is the only request since Stop.
    own.open();
    await session.until(({ requests, status }) => requests.length === 4 && status === 'idle');
    assert.equal(notices(session).length, 1);
    assert.match(session.script.texts.join('\n'), /pressed Stop, which killed/);
  });

  it('leaves a moved command alone at Stop on a later turn', async () => {
    const job = host().latch();
    const session = await calling(
      await host().begin([bash(job.command), say('Migrating.'), () => new Promise(() => {})]),
    );
    await session.steer('status?');
    await (await session.ended()).followup('something else');
    await session.until(({ requests }) => requests.length === 3);
    await session.stop();
    await session.until(({ status }) => status === 'idle');
    job.open();
    await session.until(() => notices(session).length === 1);
    assert.match(notices(session)[0].text, /status: completed, exit code: 0/);
  });

  it('leaves a command alone in a program, at the job limit, and in observe mode', async () => {
    const job = host().latch();
    const full = together(...times(10).map(() => background(host().latch().command)));
    const observed = await host().create([bash(job.command)]);
    await observed.command('/wait-guard observe');
    await observed.followup(observed.script.prompt);
    const nested = program(`return (await tools.bash(${JSON.stringify(bash(job.command).calls[0].args)})).stdout.text`);
    const sessions = [
      await calling(observed),
      await calling(await host().begin([nested])),
      await calling(await host().begin([full, bash(job.command)]), 11),
    ];
    // This one begins last, so once it has been moved, the time for the others has come and gone.
    const movable = await calling(await host().begin([bash(job.command)]));
    for (const session of [...sessions, movable]) await session.steer('status?');
    await movable.ended();
    // Observe mode records a move only for a command that goes on for a second after the move was due.
    await sleep(1100);
    job.open();
    for (const session of sessions) assert.match((await session.ended()).results.at(-1).text, /^opened\s*$/);
    assert.match((await observed.command('/wait-guard')).text, /would have .*you wrote while it ran/);
  });

  it("counts the command's 2 s from its approval", async () => {
    const session = await host().create([bash(host().latch().command, { description: 'ask' })]);
    await host().evaluate(confine, session.id, false);
    await host().evaluate((ctx) => {
      const asks = ({ arguments: given }) => given.description === 'ask';
      ctx.on('tools/pre-execute', async (exec, next) => (asks(exec) ? { kind: 'ask' } : next()));
      ctx.on('approval/request', () => new Promise((decide) => setTimeout(decide, 2500, 'allowed-once')));
    });
    await session.followup(session.script.prompt);
    await (await calling(session)).steer('status?');
    const [{ text, ms }] = (await session.ended()).results;
    assert.ok(ms >= 4400 && Number(MOVED.exec(text)[1]) <= ms - 2400, `${ms} ms: ${text}`);
  });

  for (const tool of ['subagent', 'subagent_fork']) {
    it(`moves a blocking ${tool} call, and keeps its answer`, { skip: isHost02 && 'none blocks' }, async () => {
      const [quick, work] = [host().script([say('At once.')]), host().latch()];
      const slow = host().script([bash(work.command), say('No findings.')]);
      const ask = ({ prompt }) => call(tool, { description: 'audit', prompt, run_in_background: false });
      const session = await host().begin([together(ask(quick), ask(slow)), say('Yes.')]);
      await session.until(({ results }) => results.length === 1);
      await session.steer('are you there?');
      await heard(session, 'are you there?');
      work.open();
      await session.until(({ requests }) => requests.length === 3);
      assert.equal(session.results[0].text, 'At once.');
      assert.equal(lastOutput(session), 'No findings.\n[status: completed]');
    });
  }
});

describe("at the host's timeout", { concurrency: true }, () => {
  const host = sharedHost({ rows: shellTimeout(700) });

  it('moves the command, and nothing overtakes it', async () => {
    const job = host().latch();
    const step = together(bash(`echo early; ${job.command}`), bash('touch overtook'));
    const session = await host().play([step, say('Running.')]);
    assert.match(session.results[0].text, /^early\n\[still running after/);
    assert.equal(host().has('overtook'), false);
    job.open();
    assert.match(lastOutput(await session.ended(2)), /^opened\n\[status: completed/);
  });

  it('kills at a timeout that the model chose', { skip: isHost02 && 'the host moves it' }, async () => {
    const session = await host().play([bash(host().latch().command, { timeoutMs: 700 })]);
    assert.equal(session.results[0].text, '(no output)\n[timed out after 700ms]\n[killed by signal: SIGTERM]');
  });

  it('kills at the job limit, as the host would', async () => {
    const full = together(...times(10).map(() => background(host().latch().command)));
    const session = await host().play([full, bash(host().latch().command)]);
    assert.equal(session.results[10].text, '(no output)\n[timed out after 700ms]\n[killed by signal: SIGTERM]');
  });
});

it(
  "kills a hung command that it moved at the host's longest timeout",
  { skip: isHost02 && 'the host moves it' },
  async (t) => {
    const host = await borrowHost(t, { rows: shellTimeout(300, { maxTimeoutMs: 5000 }) });
    const wait = (script) => call('job_output', { job_id: MOVED.exec(script.texts.join('\n'))[2], wait: true });
    const session = await (await host.play([bash(host.latch().command), wait])).ended(2);
    assert.match(session.results[0].text, /killed once it has run for 5 s/);
    assert.match(lastOutput(session), /\[status: killed, timed out after 5000ms\]/);
  },
);

it('keeps the steered message, and kills the command, at any moment that Stop comes', async (t) => {
  const host = await borrowHost(t);
  const stopAt = (ctx, id, event) => {
    const stop = () => ctx.agents.get(id).cancel({ kind: 'user' }, { keepInbox: true });
    const withdraw = ctx.on(event, (first, second, third) => {
      const agent = first.agent ?? second?.agent;
      const isMoment = agent?.id === id && globalThis[`steered ${id}`];
      if (isMoment) withdraw();
      if (isMoment) stop();
      return [second, third].find((next) => typeof next === 'function')?.();
    });
  };
  const moments = ['tools/post-execute', 'agent/inbox/claimed', 'system-prompt/assemble', 'agent/pre-step'];
  const play = async (event) => {
    const session = await calling(await host.begin([bash(host.latch().command)]));
    await host.evaluate(stopAt, session.id, event);
    await host.evaluate((_ctx, id) => void (globalThis[`steered ${id}`] = true), session.id);
    await session.steer('wrong branch');
    await session.until(
      async ({ status }) => status === 'idle' && (await session.state()).jobs[0]?.status === 'killed',
    );
    await session.followup('go on');
    await heard(session, 'go on');
    assert.equal(session.script.texts.filter((text) => text.includes('wrong branch')).length, 1, event);
    assert.deepEqual([session.requests.length, notices(session)], [2, []], event);
  };
  await Promise.all(moments.map(play));
});

it('lets a plugin that redacts values see whole lines of a moved command, and loses none of them', async (t) => {
  const host = await borrowHost(t);
  await host.evaluate((ctx) => {
    ctx.on('tools/post-execute', async (_exec, { value }) => ({
      kind: 'accept',
      value: JSON.parse(JSON.stringify(value).replaceAll('hunter2', '***')),
    }));
  });
  const job = host.latch();
  const command = `echo one hunter$((1+1)); printf 'two hunt'; printf '\\xe4' >&2; ${job.command} >/dev/null; echo er2; printf '\\xb8\\xad' >&2`;
  const session = await calling(await host.begin([bash(command), say('Running.')]));
  await session.steer('status?');
  await session.ended();
  job.open();
  await session.ended(2);
  const seen = session.script.texts.join('\n');
  // Host 0.2 itself decodes each piece of a job's output apart, whether or not the job was moved.
  const lines = [/^one \*\*\*$/gm, /^two \*\*\*$/gm, ...(isHost02 ? [] : [/^中$/gm])];
  for (const line of lines) assert.equal(seen.match(line)?.length, 1, seen);
  assert.doesNotMatch(seen, /hunter2/);
});

it("shows other plugins a moved command's output, and unloads without killing it", async (t) => {
  const host = await borrowHost(t);
  await host.evaluate((ctx) => {
    const redact = (_exec, { content }) => ({
      kind: 'accept',
      content: content.map((block) => ({ ...block, text: block.text.replace('hunter2', '***') })),
    });
    ctx.on('tools/post-execute', async (...args) => redact(...args));
    ctx.on('tools/result', (_exec, { value }) => void (globalThis.lastValue = value));
  });
  const wrappedMethods = () =>
    host.evaluate((ctx) =>
      ['jobs.wait', 'jobs.read', 'shell.run', 'shell.execute', 'subprocess.spawn']
        .map((path) => path.split('.'))
        .filter(([name, method]) => Object.hasOwn(ctx.get(name)[Symbol.for('cordis.original')], method)),
    );
  const job = host.latch();
  const session = await calling(await host.begin([bash(`echo hunter2; ${job.command}`)]));
  await session.steer('status?');
  assert.match((await session.ended()).results[0].text, /^\*\*\*\n\[still running/);
  assert.equal(await host.evaluate(() => globalThis.lastValue.kind), isHost02 ? 'promoted' : 'background');
  assert.notDeepEqual(await wrappedMethods(), []);

  const running = await calling(await host.begin([bash(job.command)]));
  await host.reload(undefined, { disabled: true });
  assert.deepEqual(await wrappedMethods(), []);
  job.open();
  await session.until(() => notices(session).length === 1);
  assert.match(notices(session)[0].text, /status: completed, exit code: 0/);
  assert.equal((await running.ended()).results[0].text, 'opened\n');
});

it('does not move a command that is still being prepared', { skip: !isHost02 && 'it starts at once' }, async (t) => {
  const host = await borrowHost(t);
  host.isAltered = true;
  await host.evaluate((ctx) => {
    const shell = ctx.get('shell')[Symbol.for('cordis.original')];
    const { execute } = shell;
    shell.execute = async function (spec) {
      await new Promise((done) => setTimeout(done, 2500));
      return execute.call(this, spec);
    };
  });
  const session = await calling(await host.begin([bash(host.latch().command)]));
  await session.steer('status?');
  assert.ok(Number(MOVED.exec((await session.ended()).results[0].text)[1]) >= 2500);
});

/** Runs inside the host: keeps each result as the host gave it, and decides approvals by the description. */
function keepResults(ctx) {
  globalThis.kept = {};
  ctx.on('tools/result', ({ agent, name }, { value, content, isError, error }) => {
    (globalThis.kept[agent.id] ??= []).push({ name, value, content, isError, error });
  });
  ctx.on('tools/pre-execute', async (exec, next) =>
    exec.arguments.description.startsWith('ask') ? { kind: 'ask', reason: exec.arguments.description } : next(),
  );
  ctx.on('approval/request', async ({ reason }) => (reason.includes('reject') ? 'rejected' : 'allowed-once'));
}

/** Runs inside the host. */
function confine(ctx, id, mode) {
  const { session } = ctx.agents.get(id);
  session.append('approval/policy', { policy: 'ask' });
  if (mode) session.append('sandbox/mode', { mode });
}

it('gives a command that is not moved exactly what the bare host gives it', async (t) => {
  const escalated = (justification) => ({ sandbox_permissions: 'danger-full-access', justification });
  const cases = {
    streams: [bash('touch a; echo out; echo err >&2; printf "[stderr]\\nno newline"'), bash('printf "\\xff中"')],
    'exit code and signal': [bash('touch b; echo failing; exit 7'), bash('kill -KILL $$')],
    truncation: [bash('seq 1 40000; seq 1 40000 >&2')],
    'spawn failure': [bash('ls', { workdir: 'no/such/folder' }), bash(' ')],
    approval: [bash('touch yes', { description: 'ask' }), bash('touch no', { description: 'ask, reject' })],
    sandbox: [
      bash('touch denied'),
      bash('touch wider; echo wider', escalated('allow')),
      bash('touch no', escalated('reject')),
    ],
    program: [
      program('return await tools.bash({ command: "touch c; echo a; echo b >&2; exit 2", description: "run" })'),
    ],
    Stop: [bash('touch begun; sleep 100')],
  };
  const playAll = async (plugin) => {
    const host = await borrowHost(t, { plugin });
    await host.evaluate(keepResults);
    const play = async ([name, steps]) => {
      const session = await host.create(steps);
      await host.evaluate(confine, session.id, name === 'sandbox' && 'read-only');
      await session.followup(session.script.prompt);
      if (name === 'Stop') await session.until(() => host.has('begun')).then(() => session.stop());
      await session.ended();
      const { jobs, inbox } = await session.state();
      const results = await host.evaluate((_ctx, id) => globalThis.kept[id], session.id);
      assert.ok(results.length >= steps.length, name);
      return [name, { results, jobs, inbox, notices: notices(session), requests: session.requests.length }];
    };
    const json = JSON.stringify(Object.fromEntries(await Promise.all(Object.entries(cases).map(play))));
    // Folders and spill files have random names.
    return JSON.parse(json.replaceAll(host.folder, '').replace(/\/[\w/.-]*dsh-(subprocess|spill)[\w/.-]*/g, 'SPILL'));
  };
  const [bare, guarded] = await Promise.all([playAll(false), playAll(true)]);
  assert.deepEqual(guarded, bare);
  assert.equal(bare.truncation.results[0].value.stdout.truncated, true);
  assert.equal(bare.sandbox.results[1].value.stdout.text, 'wider\n');
  assert.match(bare.approval.results[1].error.message, /rejected/);
});
