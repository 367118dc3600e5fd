// What people are told outside the web client: the command, alerts and the decision log.

import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, it } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';

import { isHost02 } from '../../scripts/workbench.js';
import { hostFor } from './support/host.js';
import { background, bash, delegate, say, times, waitOnJob } from './support/model.js';
import { borrowHost, sharedHost } from './support/pool.js';

const look = bash('tail missing.log');

describe('/wait-guard', { concurrency: true }, () => {
  const host = sharedHost();

  it('shows the state and the last decisions, without a model request', async () => {
    const session = await host().play([background(host().latch().command), waitOnJob(300), waitOnJob(115_000)]);
    const { kind, text } = await session.command('/wait-guard');
    assert.equal(kind, 'success');
    assert.match(text, /^Mode: on.*This agent goes on by itself when a background job ends/s);
    assert.match(text, /^Paused, and goes on by itself. Waiting for `until.*, [\d.]+ s$/m);
    assert.match(text, /Totals: 1 paused the turn\n.*\n.*paused the turn.*bash-\w+/);
    assert.equal(session.requests.length, 3);
  });

  it("covers a subagent's jobs and refusals, and names the settings file", async () => {
    const child = host().script([background(host().latch().command), ...times(4, look), waitOnJob(115_000)]);
    const session = await host().begin([delegate(child)]);
    let text;
    await session.until(async () =>
      /"helper": Waiting for/.test(({ text } = await session.command('/wait-guard status')).text),
    );
    assert.match(text, /Subagent "helper": job bash-\w+ \(`until/);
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
  const host = await borrowHost(t, { whole: true, config: { maxConsecutiveWakes: 2 } });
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

/** A program that takes its time, and then adds what it is given to `alerts.jsonl` in the host's folder. */
const alertCommand = [
  process.execPath,
  '-e',
  'setTimeout(() => fs.appendFileSync("alerts.jsonl", fs.readFileSync(0)), 500)',
];

function recordsIn(host, file) {
  const text = existsSync(join(host.cwd, file)) ? readFileSync(join(host.cwd, file), 'utf8') : '';
  return text.split('\n').flatMap((line) => (line ? [JSON.parse(line)] : []));
}

it('gives alerts to a program, decisions to a file, and both to other plugins', async (t) => {
  const config = { alertCommand, decisionLog: 'decisions.jsonl', checkInMs: 100, firstWaitMs: 500 };
  const host = await borrowHost(t, { config: { ...config, maxConsecutiveWakes: 1 } });
  await host.evaluate((ctx) => {
    globalThis.heard = { alert: [], decision: [] };
    for (const [topic, list] of Object.entries(globalThis.heard))
      ctx.on(`wait-guard/${topic}`, (record) => void list.push(record));
  });
  const [first, second, work] = [host.latch(), host.latch(), host.latch()];
  const [looping, waiting, delegating, calm] = await Promise.all([
    host.play(times(6, look)),
    host.play([background(first.command), background(second.command)]),
    host.begin([delegate(host.script([bash(work.command)]), { label: 'audit' })]),
    host.play([...times(4, look), say('I will stop looking.')]),
  ]);
  const untilAlerts = (count) => host.until(() => recordsIn(host, 'alerts.jsonl').length >= count);
  await untilAlerts(4);
  first.open();
  await waiting.until(({ status }) => waiting.messagesFrom('tool-jobs').length === 1 && status === 'idle');
  second.open();
  await untilAlerts(5);
  work.open();
  await delegating.ended();

  const alerts = recordsIn(host, 'alerts.jsonl');
  const eventsOf = ({ id }) => alerts.filter(({ session }) => session === id).map(({ event }) => event);
  assert.deepEqual(
    [looping, waiting, delegating, calm].map((session) => eventsOf(session).sort()),
    [['turn-stopped'], ['job-stalled', 'job-stalled', 'wake-parked'], ['subagent-stalled'], []],
  );
  const { time, text, ...rest } = alerts.find(({ event }) => event === 'turn-stopped');
  assert.deepEqual(
    [new Date(time).toISOString(), rest],
    [time, { event: 'turn-stopped', session: looping.id, cwd: host.cwd }],
  );
  assert.match(text, /`tail missing.log` 6 times/);

  const heard = await host.evaluate(() => globalThis.heard);
  await host.until(() => recordsIn(host, 'decisions.jsonl').length >= heard.decision.length);
  assert.deepEqual(recordsIn(host, 'decisions.jsonl').slice(0, heard.decision.length), heard.decision);
  assert.deepEqual(new Set(alerts), new Set(heard.alert));
  const { time: _time, ...last } = heard.decision.findLast(({ session }) => session === looping.id);
  const [rule, action, reason, subject] = ['probe-breaker', 'end-turn', 'unchanged', 'bash tail missing.log'];
  assert.deepEqual(last, { session: looping.id, cwd: host.cwd, rule, action, reason, subject, observed: false });
  assert.equal(host.stderr, '');
});

it('sends the alerts of a headless run before it exits, and names a setting that failed once', async (t) => {
  const host = await hostFor(t, { profile: 'headless', config: { alertCommand, decisionLog: 'missing/log.jsonl' } });
  const script = host.script([...times(6, look), say('The log never came.')]);
  let alertsAtExit;
  const run = host.runHeadless(script);
  host.child.on('exit', () => (alertsAtExit = recordsIn(host, 'alerts.jsonl').map(({ event }) => event)));
  assert.deepEqual([await run, host.stdout.trim(), alertsAtExit], [3, 'The log never came.', ['turn-stopped']]);
  assert.equal(host.stderr.match(/decisionLog failed: ENOENT/g).length, 1);
  assert.ok(!host.has('../home/storages/wait_guard.json'));
});
