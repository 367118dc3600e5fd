import assert from 'node:assert/strict';
import { describe, it } from 'node:test';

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

  it('lists the modes for any other word', async () => {
    const { kind, text } = await (await host().create([])).command('/wait-guard pause');
    assert.equal(kind, 'error');
    assert.match(text, /"pause" is not a mode.* on, observe or off/);
  });

  it('observes without changing anything, in this session and its children only', async () => {
    const child = host().script(times(6, look));
    const session = await host().create([
      background('sleep 2'),
      waitOnJob(115_000),
      ...times(6, look),
      delegate(child),
    ]);
    await session.command('/wait-guard observe');
    await session.followup(session.script.prompt);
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
