// A subagent and a headless run pass on only their last message, and their jobs die with them.

import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';

import { isHost02 } from '../../scripts/workbench.js';
import { BUILT } from './support/builders.js';
import { hostFor, pluginRow } from './support/host.js';
import { background, bash, call, cutOff, delegate, rejection, say, times, waitOnJob } from './support/model.js';
import { sharedHost } from './support/pool.js';

const REPORT = 'Three findings: a stale lock, a leaked handle and a typo.';
const reminders = ({ texts }) => texts.filter((text) => text.includes('will be killed when you finish'));
/** All that the parent was told. */
const told = (session) => session.messages.map(({ text }) => text).join('\n');
const hung = (host) => background(host.latch().command);

/** Gives `first` beside a subagent that reports once the turn is held, and then goes on with `rest`. */
function heldAfter(host, first, ...rest) {
  const job = host.latch();
  const child = host.script([bash(job.command), say(REPORT)]);
  // Whichever comes first, the report or the end of this turn, the next request has the report.
  return host.script([delegate(child), () => (setTimeout(job.open, 500), first), ...rest]);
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
  const host = sharedHost();

  for (const [name, reply] of [
    ['asks to keep it', say('Do not kill it. I need the result.')],
    ['replies in German', say('Das ist nur die Testdatenbank.')],
    ['meets a failed request', rejection(503)],
    ['meets the limit on tokens', cutOff('I would rather')],
  ]) {
    it(`that is reminded of a job and ${name} without a call reports exactly what it had`, async () => {
      const child = host().script([hung(host()), say('42'), reply]);
      const session = await host().play([delegate(child)]);
      assert.deepEqual([child.requests.length, reminders(child).length], [3, 1]);
      assert.match(session.messagesFrom('subagent-settled')[0].text, /^[^]*\D42\s*$/);
    });
  }

  it('whose job ends while it lets the reminder pass is asked nothing more, and its parent hears how', async () => {
    const job = host().latch();
    const isNotice = ({ content }) => content[0].text.startsWith(`background job ${child.lastJob} `);
    const hasNotice = ({ events }) => events.some(({ data }) => data?.inserted?.some(isNotice));
    const asTheJobEnds = async () => {
      job.open();
      await host().until(() => host().sessions.some(hasNotice));
      return say('Never mind.');
    };
    const child = host().script([background(`${job.command}; exit 7`), say('42'), asTheJobEnds, say('Noted.')]);
    const session = await host().play([delegate(child)]);
    assert.match(told(session), /answered before its job .* ended: .*exit code: 7/);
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
  const headless = (t, more) => hostFor(t, { profile: 'headless', ...more });

  const outcome = async (t, more, scriptOf) => {
    const host = await headless(t, more);
    const script = scriptOf(host);
    return { code: await host.runHeadless(script), stdout: host.stdout, stderr: host.stderr, script };
  };
  const patient = { config: { runReport: 'json' } };

  it('that leaves an unknown server is reminded at once, and prints what the bare host prints', async (t) => {
    const answer = 'The server is up.';
    const steps = (host) => host.script([hung(host), background('tail -f /dev/null'), say(answer), say('Noted.')]);
    const forever = { config: { firstWaitMs: 3_600_000 } };
    const [bare, guarded] = await Promise.all([outcome(t, { plugin: false }, steps), outcome(t, forever, steps)]);
    assert.deepEqual([guarded.code, guarded.stdout], [bare.code, bare.stdout]);
    assert.deepEqual([bare.stdout, bare.script.requests.length, guarded.script.requests.length], [`${answer}\n`, 3, 4]);
    assert.match(
      guarded.stderr,
      /^.*Job abandoned: .*until .*\n.*Job abandoned: .*tail -f .*\n$/,
      'a known server too',
    );
  });

  it('prints the correction that another plugin asks for beside the reminder, as the bare host does', async (t) => {
    const rows = [pluginRow('answer-checker', new URL('support/answer-checker.js', import.meta.url))];
    const steps = (host) => host.script([hung(host), say('DRAFT 41'), say('42'), say('Noted.')]);
    const runs = await Promise.all([false, true].map((plugin) => outcome(t, { plugin, rows }, steps)));
    for (const { code, stdout } of runs) assert.deepEqual([code, stdout], [0, '42\n']);
    assert.equal(reminders(runs[1].script).length, 1);
  });

  it('that corrects itself after its subagent reports prints only the correction, and reports the rest whole', async (t) => {
    const first = JSON.stringify({ verdict: 'pass', notes: '😀'.repeat(40_000) });
    const steps = (host) => heldAfter(host, say(first), rejection(503), say('{"verdict":"fail"}'));
    const { code, stdout, stderr, script } = await outcome(t, patient, steps);
    assert.deepEqual([code, stdout, reminders(script)], [0, '{"verdict":"fail"}\n', []]);
    const { earlierAnswers, failedRequests } = JSON.parse(stderr).waitGuard;
    assert.deepEqual([earlierAnswers.map(({ text }) => text), failedRequests], [[first], []]);
  });

  for (const [name, reply] of [
    ['HTTP 402', rejection(402)],
    ['the limit on tokens', cutOff('The audit found')],
  ]) {
    it(`whose reply to a subagent's report meets ${name} fails, as the bare host does`, async (t) => {
      const steps = (host) => heldAfter(host, say('Waiting.'), reply);
      // Host 0.1 exits before the report, so there the baseline is the same reply to a request that it does make.
      const bareSteps = isHost02 ? steps : (host) => host.script([{ ...bash('true'), text: 'Waiting.' }, reply]);
      const [bare, guarded] = await Promise.all([outcome(t, { plugin: false }, bareSteps), outcome(t, {}, steps)]);
      assert.deepEqual([guarded.code, guarded.stdout], [1, bare.stdout]);
      assert.equal(bare.code, 1);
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
