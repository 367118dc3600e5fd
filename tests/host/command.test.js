import assert from 'node:assert/strict';
import { join } from 'node:path';
import { describe, it } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';

import { isHost02 } from '../../scripts/workbench.js';
import { background, bash, delegate, say, times, waitOnJob } from './support/model.js';
import { borrowHost, sharedHost } from './support/pool.js';

const look = bash('tail missing.log');

describe('/wait-guard', { concurrency: true }, () => {
  const host = sharedHost();

  it('shows the state and the last decisions, without a model request', async () => {
    const session = await host().play([background(host().latch().command), waitOnJob(300), waitOnJob(115_000)]);
    const { kind, text } = await session.command('/wait-guard');
    assert.equal(kind, 'success');
    assert.match(text, /^Mode: on.*A job's notice will wake this agent/s);
    assert.match(text, /bash-\w+ .* (39|40) s of wait budget left/);
    assert.match(text, /Totals: 1 refused\n.*\n.*refused job_output bash-\w+: longer than one wait may last/);
    assert.equal(session.requests.length, 4);
  });

  it("covers a subagent's jobs and refusals, and names the settings file", async () => {
    const child = host().script([background(host().latch().command), ...times(4, look), say('waiting')]);
    const session = await host().begin([delegate(child)]);
    let text;
    await session.until(async () =>
      /"helper": Turn held/.test(({ text } = await session.command('/wait-guard status')).text),
    );
    assert.match(text, /Subagent "helper": job bash-\w+ \(until/);
    assert.match(text, /Totals in subagents: 1 refused[^]*Subagent "helper": .* refused bash tail/);
    assert.ok(text.endsWith(`Settings file: ${join(host().profileFolder, 'cordis.patch.yml')}`), text);
  });

  it('gives a branch the mode that its session had', async () => {
    const session = await host().play([say('done')]);
    await session.command('/wait-guard observe');
    await host().rpc('branch', session.id, 'from-before', 'turn/end');
    await host().rpc('branch', session.id, 'from-after', 'command/done');
    await sleep(5);
    await session.command('/wait-guard off');
    assert.match((await host().session('from-before').command('/wait-guard')).text, /^Mode: observe/);
    await host().rpc('dispose', session.id);
    assert.match((await host().session('from-after').command('/wait-guard')).text, /^Mode: observe/);
  });

  it('lists the modes for any other word', async () => {
    const { kind, text } = await (await host().create([])).command('/wait-guard pause');
    assert.equal(kind, 'error');
    assert.match(text, /"pause" is not a mode.* on, observe or off/);
  });

  it('observes without changing anything, in this session and its children only', async () => {
    const [child, job] = [host().script(times(6, look)), host().latch()];
    const session = await host().create([
      background(job.command),
      waitOnJob(115_000),
      ...times(6, look),
      delegate(child),
    ]);
    await session.command('/wait-guard observe');
    await session.followup(session.script.prompt);
    await session.until(({ calls }) => calls.length === 2).then(job.open);
    await session.until(() => session.messagesFrom('subagent-settled').length === 1);
    assert.doesNotMatch([...session.script.texts, ...child.texts].join(), /\[wait-guard\]|it is held open/);
    assert.match(
      (await session.command('/wait-guard')).text,
      /Mode: observe[^]*observed only: 3 refused[^]*would have refused bash tail/,
    );
    assert.equal((await host().play(times(4, look))).refusals.length, 1);
  });

  it('releases a hold when switched off, and guards again when switched on', async () => {
    const child = host().script([bash(host().latch().command)]);
    const session = await host().begin([delegate(child), say('early'), ...times(4, look)]);
    await session.until(async () => /Turn held .* helper/.test((await session.command('/wait-guard')).text));
    await session.command('/wait-guard off');
    await session.ended();
    await session.command('/wait-guard on');
    await session.followup('again');
    await session.until(({ refusals }) => refusals.length === 1);
  });
});

it('speaks Chinese, names inactive rules, and keeps a mode over a reload', async (t) => {
  const host = await borrowHost(t, { config: { locale: 'zh', probeBreaker: false } });
  const session = await host.play(times(5, look));
  assert.deepEqual(session.refusals, []);
  assert.match((await session.command('/wait-guard')).text, /^模式：on[^]*此处不起作用：轮询断路器/);
  await session.command('/wait-guard off');
  await host.reload({ mode: 'observe' });
  assert.match((await session.command('/wait-guard')).text, /^Mode: off/);
  assert.match((await (await host.create([])).command('/wait-guard')).text, /^Mode: observe/);
});

it('tells of an edit that the host took back', { skip: isHost02 && 'it unloads the plugin instead' }, async (t) => {
  const host = await borrowHost(t, { config: { maxConsecutiveWakes: 2 } });
  const session = await host.create([]);
  await host.reload({ maxConsecutiveWakes: 3 });
  await session.until(async () => {
    // The host's watcher drops a write that comes just after another.
    host.configure({ maxConsecutiveWakes: -1 });
    await sleep(300);
    return /was rejected.*maxConsecutiveWakes/.test((await session.command('/wait-guard'))?.text);
  });
});

it('delivers a parked notice with the first message after a restart, once', async (t) => {
  const host = await borrowHost(t, { config: { maxConsecutiveWakes: 0 } });
  host.configure({ maxConsecutiveWakes: 0 });
  const job = host.latch();
  const session = await host.play([background(job.command)]);
  job.open();
  await session.until(({ shown, status }) => shown.length === 1 && status === 'idle');
  await host.shutDown();
  await host.boot();
  for (const requests of [3, 4]) {
    await host.rpc('resume', session.id);
    await session.followup('Well?');
    await session.until(({ status }) => session.requests.length === requests && status === 'idle');
    assert.equal(session.script.texts.filter((text) => /^background job .* finished/.test(text)).length, 1);
    await host.rpc('dispose', session.id);
  }
  assert.equal(session.shown.length, 1);
});
