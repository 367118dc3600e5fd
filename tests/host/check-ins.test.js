// Jobs that never send a notice: those that hang, and services.

import assert from 'node:assert/strict';
import { describe, it } from 'node:test';

import { background, bash, call, delegate, readJob, say, times, together, waitOnJob } from './support/model.js';
import { sharedHost } from './support/pool.js';
import { isHost02 } from '../../scripts/workbench.js';

const config = { perCallMaxMs: 300, checkInMs: 100, serviceCommands: ['# serves'] };
const checkIns = (session) => session.messagesFrom('wait-guard').filter(({ text }) => text.includes('Check-in'));

describe('a job that hangs', { concurrency: true }, () => {
  const host = sharedHost({ config });

  it('wakes a model that was stopped for polling, with the output, and lets it wait from then on', async () => {
    const job = host().latch();
    const steps = [background(job.command), ...times(6, readJob()), say('Running.'), waitOnJob(115_000)];
    const session = await (await host().begin(steps)).ended(2);
    assert.match(
      session.script.texts.join('\n'),
      /Check-in[^]*wait for it: job_output[^]*is still running\. [^]*\[status: running\]/,
    );
    job.open();
    assert.match((await session.ended(3)).script.texts.at(-1), /has ended[^]*\nopened\n/);
  });

  it('wakes a model that left it unprompted once, without its output, and none after its end, a kill or Stop, or in observe', async () => {
    const [ending, hung] = [host().latch(), () => background(`echo hunter2; ${host().latch().command}`)];
    const sessionOf = (script) => host().session(`session-${script.id}`);
    const finish = async (script) => {
      ending.open();
      await host().until(async () => (await sessionOf(script).state()).jobs[0].status === 'completed');
      return say('Done.');
    };
    const kill = ({ lastJob }) => call('job_kill', { job_id: lastJob });
    const then = (act) => async (script) => (await act(sessionOf(script)), say('Still running.'));
    const sessions = await Promise.all([
      host().play([background(ending.command), finish]),
      host().play([hung(), kill]),
      host().begin([hung(), then((session) => session.stop())]),
      host().play([hung(), then((session) => session.command('/wait-guard observe'))]),
      host().play([background('tail -f /dev/null')]),
    ]);
    await sessions[2].until(({ requests, status }) => requests.length === 2 && status === 'idle');
    // Its check-in is set later than any of those.
    const unprompted = await (await host().play([hung()])).ended(2);
    const printed = isHost02 ? ' It has printed \\d+ bytes.' : '';
    assert.match(checkIns(unprompted)[0].text, new RegExp(`is still running after [\\d.]+ s.${printed}\\n.*job_kill`));
    assert.deepEqual([unprompted.messagesFrom('wait-guard').length, sessions.flatMap(checkIns)], [1, []]);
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

  it('that runs in the foreground is not moved for its name, so the rest of its step waits for it', async () => {
    const build = bash(`sleep 10.5; echo new > binary # serves`);
    const { results } = await host().play([together(build, bash('cat binary'))]);
    assert.equal(results[1].text, 'new\n');
  });

  it('neither holds a subagent nor brings it a reminder', async () => {
    const child = host().script([server(), say('The report.')]);
    const session = await host().play([delegate(child)]);
    assert.equal(child.requests.length, 2);
    assert.match(session.messagesFrom('subagent-settled')[0].text, /The report/);
  });
});
