// Jobs that never send a notice: those that hang, and services.

import assert from 'node:assert/strict';
import { describe, it } from 'node:test';

import { builder } from './support/builders.js';
import { background, bash, call, delegate, readJob, say, times, together, waitOnJob } from './support/model.js';
import { borrowHost, sharedHost } from './support/pool.js';
import { isHost02 } from '../../scripts/workbench.js';

const config = { perCallMaxMs: 300, checkInMs: 100, serviceCommands: ['# serves'] };
const checkIns = (session) => session.messagesFrom('wait-guard').filter(({ text }) => text.includes('Check-in'));
/** Is refused a wait of this length, and ends its turn. */
const refusedFor = (host, ms, job = host.latch()) => host.play([background(job.command), waitOnJob(ms)]);

describe('a job that hangs', { concurrency: true }, () => {
  const host = sharedHost({ config });

  it('wakes a model that took the advice, when its wait would have returned', async () => {
    const session = await host().begin(builder('waits', host().latch().command, { timeoutMs: 1500 }));
    await session.until(() => checkIns(session).length === 1);
    const printed = isHost02 ? ' It has printed nothing.' : '';
    const expected = `^\\[wait-guard\\] Check-in: job bash-\\w+ \\(until .*\\) is still running after [\\d.]+ s.${printed} The next check-in is in 6 s.\\n.*job_output.*job_kill.*end the turn`;
    assert.match(checkIns(session)[0].text, new RegExp(expected));
    const timeOf = (isIt) => session.events.findLast(isIt).time;
    const refusedAt = timeOf(({ type, data }) => type === 'tool/call' && data.callId === 'call-2');
    assert.ok(
      timeOf(({ type, data }) => type === 'user/message' && data.id === checkIns(session)[0].id) - refusedAt >= 1490,
    );
  });

  it('wakes a model that was stopped for polling three times, each with the output, and then lets it wait', async () => {
    const job = host().latch();
    const session = await host().begin([background(job.command), ...times(6, readJob())]);
    await session.until(() => checkIns(session).length === 3 && session.status === 'idle');
    assert.match(checkIns(session)[2].text, /This is the last check-in/);
    assert.match(session.script.texts.at(-1), /called for you[^]*\[status: running\]/);
    assert.doesNotMatch((await session.command('/wait-guard')).text, /taken for a service/);
  });

  it('wakes a model that left it unprompted once, and none after its end, a kill or Stop, or in observe', async () => {
    const [ending, hung] = [host().latch(), () => background(host().latch().command)];
    const sessionOf = (script) => host().session(`session-${script.id}`);
    const finish = async (script) => {
      ending.open();
      await host().until(async () => (await sessionOf(script).state()).jobs[0].status === 'completed');
      return say('Done.');
    };
    const kill = ({ lastJob }) => call('job_kill', { job_id: lastJob });
    const then = (act) => async (script) => (await act(sessionOf(script)), say('Still running.'));
    const sessions = await Promise.all([
      host().play([background(ending.command), waitOnJob(400), finish]),
      host().play([hung(), waitOnJob(400), kill]),
      host().begin([hung(), waitOnJob(400), then((session) => session.stop())]),
      host().play([hung(), waitOnJob(400), then((session) => session.command('/wait-guard observe'))]),
      host().play([background('tail -f /dev/null')]),
    ]);
    await sessions[2].until(({ refusals, status }) => refusals.length === 1 && status === 'idle');
    // Its check-in is set later than any of those, and for a longer time.
    const unprompted = await (await host().play([hung()])).ended(2);
    assert.match(checkIns(unprompted)[0].text, /This is the last check-in/);
    assert.deepEqual(sessions.flatMap(checkIns), []);
  });
});

describe('a service', { concurrency: true }, () => {
  const host = sharedHost({ config });
  const server = () => background(`echo ready; touch ready; ${host().latch().command} # serves`);

  it('is waited on briefly, and makes no sleep a wait', async () => {
    const printed = async (script) => (await host().until(() => host().has('ready')), waitOnJob(115_000)(script));
    const session = await host().play([server(), printed, bash('sleep 0.5')]);
    assert.match(session.results[1].text, /^ready\n\[status: running\]/);
    assert.deepEqual(session.refusals, []);
    assert.match((await session.command('/wait-guard')).text, /taken for a service/);
  });

  it('is never the job that advice names', async () => {
    const [build, tests] = ['build', 'tests'].map((name) => background(`(${host().latch().command}) > ${name}.log`));
    const looks = [bash('sleep 5; tail build.log'), bash('sleep 5')];
    const session = await host().play([build, tests, background('tail -f /dev/null'), ...looks]);
    const jobs = session.results.map(({ text }) => /job (bash-\w+)/.exec(text)[1]);
    assert.deepEqual(jobs.slice(3), jobs.slice(0, 2));
  });

  it('that runs in the foreground is moved after ten seconds, and the rest of its step goes on', async () => {
    const session = await host().play([together(bash(`${host().latch().command} # serves`), bash('echo next'))]);
    const ranMs = Number(/still running after (\d+)ms/.exec(session.results[0].text)[1]);
    assert.deepEqual([ranMs >= 10_000, ranMs < 60_000, session.results[1].text], [true, true, 'next\n']);
  });

  it('neither holds a subagent nor brings it a reminder', async () => {
    const child = host().script([server(), say('The report.')]);
    const session = await host().play([delegate(child)]);
    assert.equal(child.requests.length, 2);
    assert.match(session.messagesFrom('subagent-settled')[0].text, /The report/);
  });
});

it('a check-in that is owed outlasts a reload', async (t) => {
  const host = await borrowHost(t, { config: { perCallMaxMs: 300 } });
  await host.reload({ perCallMaxMs: 301 });
  const session = await refusedFor(host, 3000);
  await host.reload({ perCallMaxMs: 302 });
  await session.until(() => checkIns(session).length === 1);
  assert.equal(host.stderr, '');
});

it('without check-ins, the advice promises no wake', async (t) => {
  const session = await refusedFor(await borrowHost(t, { config: { ...config, checkIn: false } }), 400);
  assert.match(session.results[1].text, /end the turn. You hear of it again only if it finishes/);
  assert.doesNotMatch((await session.command('/wait-guard')).text, /^Check-in: in/m);
});
