// A subagent and a headless run pass on only their last message, and their jobs die with them.

import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';

import { isHost02 } from '../../scripts/workbench.js';
import { builder, BUILT } from './support/builders.js';
import { hostFor } from './support/host.js';
import { background, bash, call, delegate, say, times } from './support/model.js';
import { sharedHost } from './support/pool.js';

const REPORT = 'Three findings: a stale lock, a leaked handle and a typo.';
const config = { firstWaitMs: 1000, nudge: false };
const wasAsked = ({ texts }) => texts.at(-1).includes('give your whole final answer again');
const reminders = ({ texts }) => texts.filter((text) => text.includes('will be killed when you finish'));
/** All that the parent was told. */
const told = (session) => session.messages.map(({ text }) => text).join('\n');

/** Gives its report beside a job that it does not need. */
const reporter = (host, takesAdvice) =>
  host.script([
    background(host.latch().command),
    say(REPORT),
    (script) => say(takesAdvice && wasAsked(script) ? REPORT : 'It can be killed.'),
  ]);

/** Gives `first` while its job's notice arrives, so that the host takes another step unasked. */
function overtaken(host, first, ...rest) {
  const job = host.latch();
  const asTheJobEnds = async () => {
    job.open();
    await host.until(() => host.has(`${script.id}.ended`));
    return sleep(1000, first);
  };
  const script = host.script([() => background(`${job.command}; touch ${script.id}.ended`), asTheJobEnds, ...rest]);
  return script;
}

/** A parent that leaves its child idle with a queued message. */
function strandingParent(host, how) {
  const queued = Promise.withResolvers();
  const fail = () => queued.promise.then(() => ({ status: 400 }));
  const child = host.script([how === 'fails' ? fail : bash(host.latch().command)]);
  const childId = ({ texts }) => /started subagent (\S+)/.exec(texts.join('\n'))[1];
  const send = async (script) => {
    await host.until(() => child.requests.length > 0);
    return call('send_message', {
      [isHost02 ? 'agent_id' : 'subagent_id']: childId(script),
      message: 'Check the docs too.',
    });
  };
  const stop = (script) =>
    how === 'fails' ? (queued.resolve(), say('Waiting.')) : call('interrupt_agent', { agent_id: childId(script) });
  return host.script([delegate(child), send, stop, say('Waiting.'), say('Waiting.')]);
}

describe('a subagent', { concurrency: true }, () => {
  const host = sharedHost({ config });

  for (const takesAdvice of [true, false]) {
    it(`that is reminded of a job and ${takesAdvice ? 'repeats' : 'does not repeat'} its report still reports`, async () => {
      const child = reporter(host(), takesAdvice);
      const session = await host().play([delegate(child)]);
      assert.deepEqual([child.requests.length, reminders(child).length], [3, 1]);
      assert.equal(told(session).split(REPORT).length - 1, 1);
    });
  }

  it('that kills the job, and says only that, still reports', async () => {
    const kill = ({ lastJob }) => call('job_kill', { job_id: lastJob });
    const remark = say('Understood. That job was only an experiment, so I have stopped it.');
    const child = host().script([background(host().latch().command), say(REPORT), kill, remark]);
    assert.ok(told(await host().play([delegate(child)])).includes(REPORT));
  });

  it('whose report a notice overtakes still reports, once, at no request more', async () => {
    for (const reply of ['Noted.', REPORT]) {
      const child = overtaken(host(), say(REPORT), say(reply));
      assert.equal(told(await host().play([delegate(child)])).split(REPORT).length - 1, 1);
      assert.equal(child.requests.length, 3);
    }
  });

  it('whose notice comes with words before a call has not answered yet', async () => {
    const child = overtaken(host(), { ...bash('true'), text: REPORT }, say('None.'));
    assert.ok(!told(await host().play([delegate(child)])).includes(REPORT));
  });

  it('that waits by ending its turn keeps its job, also after the reminder', async () => {
    const job = host().latch();
    const child = host().script(builder('ends its turn', job.command));
    const session = await host().begin([delegate(child)]);
    await host().until(() => child.requests.length === 3);
    await sleep(1500);
    job.open();
    await session.ended();
    assert.match(session.messagesFrom('subagent-settled')[0].text, new RegExp(BUILT));
    assert.deepEqual([child.requests.length, reminders(child).length], [5, 1]);
  });

  it('that is stopped for looping is explained to its parent, in the request that has its notice', async () => {
    const child = host().script(times(47, bash('tail -n 3 missing.log')));
    const session = await host().play([delegate(child, { label: 'audit' })]);
    assert.match(
      session.messagesFrom('wait-guard')[0].text,
      /^\[wait-guard\] Subagent audit .* stopped for looping.*`tail -n 3 missing.log`/,
    );
    assert.equal(session.requests.length, 3);
  });

  for (const how of ['is interrupted', 'fails']) {
    it(`that ${how} with a message queued lets its parent go on, and the message comes back`, async () => {
      const session = await host().create([]);
      await session.followup(strandingParent(host(), how).prompt);
      await session.ended();
      assert.match(session.messagesFrom('wait-guard')[0].text, /so it was ended[^]*Check the docs too/);
      assert.equal(session.messagesFrom('subagent-settled').length, 1);
    });
  }
});

describe('a headless run', { concurrency: true }, () => {
  const headless = (t, more) => hostFor(t, { profile: 'headless', config, ...more });

  for (const takesAdvice of [true, false]) {
    it(`prints its report ${takesAdvice ? 'again' : 'though the model will not repeat it'}`, async (t) => {
      const host = await headless(t);
      assert.equal(await host.runHeadless(reporter(host, takesAdvice)), 0);
      assert.equal(host.stdout, takesAdvice ? `${REPORT}\n` : `${REPORT}\n\nIt can be killed.\n`);
    });
  }

  for (const plugin of [true, false]) {
    it(`that waits by ending its turn ${plugin ? 'gets its result with no reminder' : 'loses its job on the bare host'}`, async (t) => {
      const host = await headless(t, { plugin, config: undefined });
      const job = host.latch();
      const model = builder('ends its turn', job.command);
      const script = host.script((self, n) => (n === 1 && plugin && setTimeout(job.open, 1000), model(self, n)));
      assert.equal(await host.runHeadless(script), 0);
      assert.deepEqual([host.stdout, reminders(script)], [plugin ? `${BUILT}\n` : 'Waiting for the build.\n', []]);
    });
  }

  for (const plugin of [true, false]) {
    it(`whose report a notice overtakes ${plugin ? 'prints it' : 'loses it on the bare host'}`, async (t) => {
      const host = await headless(t, { plugin });
      assert.equal(await host.runHeadless(overtaken(host, say(REPORT), say('Noted.'))), 0);
      assert.equal(host.stdout, plugin ? `${REPORT}\n\nNoted.\n` : 'Noted.\n');
    });
  }

  it('does not hang on a child that was interrupted with a message queued', async (t) => {
    const host = await headless(t);
    assert.equal(await host.runHeadless(strandingParent(host, 'is interrupted')), 0);
  });

  it('stays held through a reload', { skip: isHost02 && 'only its web profile reloads' }, async (t) => {
    const host = await headless(t, { rows: [{ id: 'hmr', disabled: false }] });
    const job = host.latch();
    const child = host.script([bash(job.command), say(REPORT)]);
    const script = host.script([delegate(child), say('Early.'), say('Final.')]);
    const exited = host.runHeadless(script);
    await host.until(() => script.requests.length === 2);
    // An unknown key makes the new load say something.
    await host.until(
      () => host.stderr.includes('reloaded') || (host.configure({ reloaded: Date.now() }), sleep(500, false)),
    );
    job.open();
    assert.deepEqual([await exited, host.stdout], [0, 'Final.\n']);
  });
});
