// A subagent and a headless run pass on only their last message, and their jobs die with them.

import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';

import { isHost02 } from '../../scripts/workbench.js';
import { BUILT } from './support/builders.js';
import { hostFor } from './support/host.js';
import { background, bash, call, delegate, rejection, say, times, waitOnJob } from './support/model.js';
import { sharedHost } from './support/pool.js';

const REPORT = 'Three findings: a stale lock, a leaked handle and a typo.';
const config = { firstWaitMs: 300, nudge: false };
const reminders = ({ texts }) => texts.filter((text) => text.includes('will be killed when you finish'));
/** All that the parent was told. */
const told = (session) => session.messages.map(({ text }) => text).join('\n');
const hung = (host) => background(host.latch().command);

/** Gives `first` beside a job that ends once the turn is held, and then goes on with `rest`. */
function heldAfter(host, first, ...rest) {
  const job = host.latch();
  // Whichever comes first, the end of the job or the end of this turn, the next request has the notice.
  return host.script([background(job.command), () => (setTimeout(job.open, 500), first), ...rest]);
}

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

  for (const [name, reply] of [
    ['asks to keep it', say('Do not kill it. I need the result.')],
    ['replies in German', say('Das ist nur die Testdatenbank.')],
    ['meets a failed request', rejection(503)],
  ]) {
    it(`that is reminded of a job and ${name} without a call reports exactly what it had`, async () => {
      const child = host().script([hung(host()), say('42'), reply]);
      const session = await host().play([delegate(child)]);
      assert.deepEqual([child.requests.length, reminders(child).length], [3, 1]);
      assert.match(session.messagesFrom('subagent-settled')[0].text, /^[^]*\D42\s*$/);
    });
  }

  it('whose job ends while it lets the reminder pass is asked nothing more', async () => {
    const job = host().latch();
    const isNotice = ({ content }) => content[0].text.startsWith(`background job ${child.lastJob} `);
    const hasNotice = ({ events }) => events.some(({ data }) => data?.inserted?.some(isNotice));
    const asTheJobEnds = async () => {
      job.open();
      await host().until(() => host().sessions.some(hasNotice));
      return say('Never mind.');
    };
    const child = host().script([background(job.command), say('42'), asTheJobEnds, say('Noted.')]);
    const session = await host().play([delegate(child)]);
    assert.equal(child.requests.length, 3);
    assert.match(session.messagesFrom('subagent-settled')[0].text, /^[^]*\D42\s*$/);
  });

  it('that kills the job, and says only that, has its report passed on beside that', async () => {
    const kill = ({ lastJob }) => call('job_kill', { job_id: lastJob });
    const child = host().script([hung(host()), say(REPORT), kill, say('Stopped it.')]);
    const session = await host().play([delegate(child)]);
    assert.match(session.messagesFrom('wait-guard')[0].text, new RegExp(`had said:\n${REPORT}$`));
    assert.doesNotMatch(session.messagesFrom('subagent-settled')[0].text, /Three findings/);
    assert.equal(session.requests.length, 3);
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

  it('that answers the reminder with a wait keeps its job', async () => {
    const job = host().latch();
    const wait = (script) => (job.open(), waitOnJob(600_000)(script));
    const child = host().script([background(job.command), say('Waiting.'), wait, say(BUILT)]);
    const session = await host().play([delegate(child)]);
    assert.match(session.messagesFrom('subagent-settled')[0].text, new RegExp(BUILT));
    assert.match(child.texts.join('\n'), /^opened$/m);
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

  const outcome = async (t, more, scriptOf) => {
    const host = await headless(t, more);
    const script = scriptOf(host);
    return { code: await host.runHeadless(script), stdout: host.stdout, stderr: host.stderr, script };
  };
  const patient = { config: { runReport: 'json' } };

  it('that has worked since it left a server is reminded at once, and prints what the bare host prints', async (t) => {
    const answer = 'Fixed the race: the worker now waits for the lock';
    const steps = (host) => host.script([hung(host), bash('touch fixed'), say(answer), say('Noted.')]);
    const forever = { config: { firstWaitMs: 3_600_000 } };
    const [bare, guarded] = await Promise.all([outcome(t, { plugin: false }, steps), outcome(t, forever, steps)]);
    assert.deepEqual([guarded.code, guarded.stdout], [bare.code, bare.stdout]);
    assert.deepEqual([bare.stdout, bare.script.requests.length, guarded.script.requests.length], [`${answer}\n`, 3, 4]);
    assert.match(guarded.stderr, /^\[wait-guard\] Job abandoned: [^\n]*\n$/);
  });

  it('that corrects itself after its job ends prints only the correction, and reports the rest whole', async (t) => {
    const first = JSON.stringify({ verdict: 'pass', notes: '😀'.repeat(40_000) });
    const steps = (host) => heldAfter(host, say(first), rejection(503), say('{"verdict":"fail"}'));
    const { code, stdout, stderr, script } = await outcome(t, patient, steps);
    assert.deepEqual([code, stdout, reminders(script)], [0, '{"verdict":"fail"}\n', []]);
    const { earlierAnswers, failedRequests } = JSON.parse(stderr).waitGuard;
    assert.deepEqual([earlierAnswers.map(({ text }) => text), failedRequests], [[first], []]);
  });

  it('whose request after a hold fails exits as the bare host does, and says so', async (t) => {
    const { code, stdout, stderr } = await outcome(t, patient, (host) => heldAfter(host, say('42'), rejection(400)));
    const { earlierAnswers, failedRequests } = JSON.parse(stderr).waitGuard;
    assert.deepEqual([code, stdout, earlierAnswers, failedRequests.length], [0, '42\n', [], 1]);
  });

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
