import assert from 'node:assert/strict';
import { describe, it } from 'node:test';

import { isHost02 } from '../../scripts/workbench.js';
import { hostFor, sourceOf } from './support/host.js';
import { bash, call, delegate, say, together } from './support/model.js';
import { borrowHost, sharedHost } from './support/pool.js';

/** A child that works until the test lets it finish. */
function slowChild(host, result = 'child result') {
  const { command, open } = host.latch();
  return Object.assign(host.script([bash(command), say(result)]), { finish: open });
}

async function heldSession(host, child = slowChild(host), options = {}) {
  return Object.assign(await (await host.begin([delegate(child, options), say('early')])).held(), { child });
}

describe('with the default config', { concurrency: true }, () => {
  const host = sharedHost();

  for (const tool of ['subagent', 'subagent_fork']) {
    it(`keeps one turn open until the notice of a ${tool} is claimed, at no cost in requests`, async () => {
      const session = await heldSession(host(), undefined, { tool });
      session.child.finish();
      await session.ended();
      assert.deepEqual([session.requests.length, session.turnEnds], [3, ['completed']]);
      const isJob = tool === 'subagent_fork' && !isHost02;
      assert.equal(session.messagesFrom(isJob ? 'tool-jobs' : 'subagent-settled').length, 1);
      assert.equal(session.messagesFrom('wait-guard').length, 0, 'the model did not ask for its output');
    });
  }

  it('holds every level for a grandchild', async () => {
    const grandchild = slowChild(host(), 'deep result');
    const child = host().script([delegate(grandchild, { label: 'digger' }), say('too early'), say('relayed')]);
    const session = await heldSession(host(), child);
    await session.until(async () => /digger/.test((await session.command('/wait-guard')).text));
    grandchild.finish();
    await session.ended();
    assert.deepEqual(session.turnEnds, ['completed']);
    assert.match(session.messagesFrom('subagent-settled')[0].text, /relayed/);
  });

  for (const [how, turnsAfter] of [
    ['steer', 0],
    ['followup', 1],
  ]) {
    it(`lets a typed message through (${how}), and closes again`, async () => {
      const session = await heldSession(host());
      await session[how]('status?');
      await session.until(({ stepsEnded }) => stepsEnded === 3);
      await session.held();
      assert.equal(session.turnEnds.length, turnsAfter);
      assert.deepEqual(session.messagesFrom('wait-guard'), []);
    });
  }

  it('does not hold up a message that was queued before the hold', async () => {
    const queueFirst = async () => (await session.followup('queued early'), say('early'));
    const session = await host().create([delegate(slowChild(host())), queueFirst]);
    await session.followup(session.script.prompt);
    await session.until(() => session.messagesFrom('user').length === 2);
  });

  it("lets a child's report through", async () => {
    const { command, open } = host().latch();
    const report = () =>
      isHost02
        ? call('send_message', { agent_id: session.id, message: 'halfway' })
        : call('report', { output: 'halfway' });
    const child = host().script([bash(command), report, bash(host().latch().command)]);
    const session = await heldSession(host(), child);
    open();
    await session.until(() => session.messagesFrom(isHost02 ? 'agent-message' : 'subagent-report').length === 1);
  });

  it('is released by Stop', async () => {
    const session = await heldSession(host());
    await session.stop();
    await session.ended();
    assert.deepEqual(session.turnEnds, ['aborted']);
  });

  it('gives the policy to those who can delegate, and to no one else', async () => {
    const chain = [host().script([])];
    for (let depth = 0; depth < 2; depth++) chain.unshift(host().script([delegate(chain[0])]));
    const session = await host().play([delegate(chain[0])]);
    const hasPolicy = [session.script, ...chain].map(({ texts }) => texts[0].includes('it is held open'));
    assert.deepEqual(hasPolicy, [true, true, true, false]);
  });
});

it('nudges once for each attempt to stop, keeps texts as text, and leaves a log that resumes without it', async (t) => {
  const config = { firstWaitMs: 1500, policyText: 'Keep {{x}} and {n}.', nudgeText: '{n} left: {list} {{n}}' };
  const host = await (await hostFor(t, { config })).boot();
  const child = slowChild(host);
  const finish = () => (child.finish(), say('waiting'));
  const session = await host.play([delegate(child, { label: '{n} {{y}}' }), say('early'), say('waiting'), finish]);
  assert.deepEqual(session.turnEnds, ['completed']);
  assert.match(session.script.texts[0], /Keep \{\{x\}\} and \{n\}\./);
  const [first, second] = session.messagesFrom('wait-guard');
  assert.match(first.text, /^1 left: \{n\} \{\{y\}\} \(\S+\) \{\{n\}\}$/);
  assert.deepEqual(first.source, { ...sourceOf('wait-guard'), form: 'notice', summary: first.text });
  assert.notEqual(first.id, second.id);

  await session.command('/wait-guard');
  await host.shutDown();
  host.removePlugin();
  await host.boot();
  await host.rpc('resume', session.id);
  await session.followup('still there?');
  await session.ended(2);
  assert.ok(session.script.texts.includes(first.text));
});

it('names the call that a stuck subagent is in', async (t) => {
  const host = await borrowHost(t, { config: { firstWaitMs: 300 } });
  const work = host.latch();
  const child = host.script([bash(`touch begun; ${work.command}`)]);
  const session = await host.begin([
    delegate(child),
    () => host.until(() => host.has('begun')).then(() => say('early')),
  ]);
  await session.until(() => session.messagesFrom('wait-guard').length > 0);
  assert.match(
    session.messagesFrom('wait-guard')[0].text,
    /Subagent helper .* in this call for [\d.]+ s: bash touch begun/,
  );
  work.open();
  await session.ended();
});

it('gathers settlements into one step, and adds the companion line to a report', async (t) => {
  const config = { releaseOn: ['user', 'agent-message'], companionReminder: true };
  const host = await borrowHost(t, { config });
  const [one, two] = [slowChild(host), slowChild(host)];
  const session = await (await host.begin([together(delegate(one), delegate(two)), say('early')])).held();
  await session.steer('how is it going?');
  await session.until(({ stepsEnded }) => stepsEnded === 3);
  assert.match(session.messagesFrom('wait-guard')[0].text, /progress, not the result: 2 subagent/);
  await session.held();
  one.finish();
  await session.until(async () => (await session.state()).inbox.length === 1);
  two.finish();
  await session.ended();
  assert.deepEqual([session.requests.length, session.messagesFrom('subagent-settled').length], [4, 2]);
});

it('stays held through a reload, and is released when the plugin is switched off', async (t) => {
  const host = await borrowHost(t);
  const [session, other] = await Promise.all([heldSession(host), heldSession(host)]);
  await host.reload({ probeLimit: 5 });
  await session.held();
  session.child.finish();
  await session.ended();
  assert.deepEqual([session.turnEnds, session.requests.length, other.turnEnds], [['completed'], 3, []]);
  await host.reload({}, { disabled: true });
  await other.ended();
  assert.equal(host.stderr, '');
});

describe('in a headless run', { concurrency: true }, () => {
  it("waits for a subagent's work", async (t) => {
    const host = await hostFor(t, { profile: 'headless' });
    const child = host.script([bash('sleep 1; touch audited'), say('no findings')]);
    assert.equal(await host.runHeadless(host.script([delegate(child), say('early'), say('final')])), 0);
    assert.deepEqual(
      [host.stdout, host.stderr, host.has('audited')],
      ['final\n', '[wait-guard] Before its last message, the agent had said:\nearly\n', true],
    );
  });
});
