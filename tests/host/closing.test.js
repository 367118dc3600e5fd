// A turn that the guard stops ends with an answer, and a script can tell that it was stopped.

import assert from 'node:assert/strict';
import { describe, it } from 'node:test';

import { hostFor, pluginRow } from './support/host.js';
import { background, bash, call, delegate, program, rejection, say, times } from './support/model.js';
import { borrowHost, sharedHost } from './support/pool.js';

const look = bash('tail missing.log');
const SUMMARY = /^\[wait-guard\] This turn was stopped.* 6 times[^]*\n {4}tail missing.log\n/;

const isClosing = ({ texts }) => texts.slice(-2).join().includes('This turn is over');
/** A model that takes `first`, then loops until it is asked for a closing answer, and then does `atLast`. */
const looping =
  (atLast, first = [], step = look) =>
  (script, index) =>
    isClosing(script) ? atLast : (first[index] ?? step);

/** `T` for a request and `-` for the closing one. Each must declare its tools. */
const requestKinds = ({ requests }) =>
  requests.map((request) => (assert.ok(request.hasTools), isClosing(request) ? '-' : 'T')).join('');
/** The input tokens that the log gives for each reply. A client needs a figure for every one. */
const usages = ({ events }) =>
  events.filter(({ type }) => type === 'assistant/message').map(({ data }) => data.usage.inputTokens);

describe('a stopped turn', { concurrency: true }, () => {
  const host = sharedHost();

  it('ends with an answer from one more request, and the next turn may make calls again', async () => {
    const session = await host().play(looping(say('The log never came.')));
    assert.deepEqual([requestKinds(session), session.turnEnds], ['TTTTTT-', ['completed']]);
    assert.match(session.script.texts.join(), /what you did, what you were waiting for and what is left/);
    assert.deepEqual(session.answers, ['The log never came.']);
    assert.deepEqual(usages(session), [...times(6, 1000), 0, 1000]);
    assert.deepEqual(
      session.refusals.map(({ isError }) => isError),
      [true, true, true],
    );
    await session.until(({ shown }) => shown.length === 1);
    assert.match(session.shown[0], /tail missing.log.* 6 times[^]*Send a message/);

    await host().rpc('dispose', session.id);
    await host().rpc('resume', session.id);
    await session.followup(host().script([bash('touch after'), say('Made.')]).prompt);
    await session.ended(2);
    assert.ok(host().has('after'));
  });

  it("denies a call that is made anyway, and ends with the guard's summary", async () => {
    const session = await host().play(looping(bash('touch anyway')));
    assert.deepEqual([requestKinds(session), session.turnEnds], ['TTTTTT-', ['completed']]);
    assert.deepEqual([session.results.at(-1).isError, host().has('anyway')], [true, false]);
    assert.match(session.answers.join(), SUMMARY);
  });

  for (const [name, reply] of [
    ['is rejected', rejection(400)],
    ['fails in a way that the host would retry', rejection(503)],
    ['gives nothing', say('')],
  ]) {
    it(`ends with that summary if the last request ${name}`, async () => {
      const session = await host().play(looping(reply, [background(host().latch().command)]));
      assert.deepEqual([requestKinds(session), session.turnEnds], ['TTTTTTT-', ['completed']]);
      assert.match(session.answers.join(), SUMMARY);
      assert.equal(usages(session).at(-1), reply.status ? 0 : 1000);
      assert.match(session.answers.join(), /Still running: bash-/);
    });
  }

  it('does not make a success of a program whose call was refused', async () => {
    const poll = program(`return (await tools.bash({ command: 'tail missing.log', description: 'look' })).exitCode`);
    const session = await host().play(looping(say('Gave up.'), [], poll));
    assert.deepEqual([session.results.at(-1).isError, session.answers], [true, ['Gave up.']]);
    assert.equal(session.results.at(-1).text.match(/Every further such/g).length, 1);
  });

  it('goes on if the person writes during the last request', async () => {
    const interject = async () => (await session.steer(next.prompt), look);
    const next = host().script([bash('touch heard'), say('Heard.')]);
    const session = await host().create([...times(6, look), interject]);
    await session.followup(session.script.prompt);
    await session.ended();
    assert.deepEqual([host().has('heard'), session.answers], [true, ['Heard.']]);
  });

  it('in a subagent gives the parent that answer', async () => {
    const child = host().script(looping(say('The log never came.')));
    const session = await host().play([delegate(child), say('Waiting.'), say('Noted.')]);
    assert.match(session.messagesFrom('subagent-settled')[0].text, /The log never came/);
    assert.equal(session.requests.length, 3);
  });
});

it('makes no further request with closingAnswer: false, and asks no approval for a refused call', async (t) => {
  const host = await borrowHost(t, {
    config: { closingAnswer: false },
    env: { DSH_PERMISSION_MODE: 'workspace-write' },
  });
  await host.evaluate((ctx) => {
    ctx.on('tools/pre-execute', () => ({ kind: 'ask' }));
    ctx.on('approval/request', () => Promise.resolve('allowed-once'));
  });
  const session = await host.play(times(47, call('job_list')));
  assert.deepEqual([requestKinds(session), session.turnEnds, session.answers], ['TTTTTT', ['completed'], []]);
  assert.equal(session.results.map(({ isError }) => Number(isError)).join(''), '000111');
  assert.equal(session.events.filter(({ type }) => type === 'approval/asked').length, 3);
});

describe('a headless run', () => {
  async function run(t, config, steps) {
    const host = await hostFor(t, { profile: 'headless', config });
    const script = host.model.script([]);
    script.steps = steps(host);
    return {
      code: await host.runHeadless(script),
      stdout: host.stdout,
      stderr: host.stderr,
      requests: script.requests,
    };
  }

  it('prints the closing answer, reports the stop on stderr, and exits 3', async (t) => {
    const { code, stdout, stderr } = await run(t, undefined, () => looping(say('The log never came.')));
    assert.deepEqual([code, stdout], [3, 'The log never came.\n']);
    assert.match(stderr, /^\[wait-guard\] Turn ended by the wait guard.*tail missing.log.* 6 times.*\n$/);
  });

  it('exits 3 if it gives up after its last call was refused as a loop', async (t) => {
    const { code, stdout, stderr } = await run(t, undefined, () => [...times(4, look), say('No log yet.')]);
    assert.deepEqual([code, stdout], [3, 'No log yet.\n']);
    assert.match(stderr, /^\[wait-guard\] Loop refused by the wait guard.*tail missing.log.*\n$/);
  });

  it("reports in one line of JSON, with a subagent's job, and exits with the code that was set", async (t) => {
    const config = { runReport: 'json', headlessExitCode: 7, exitGate: false };
    const { code, stdout, stderr } = await run(t, config, (host) => {
      const child = host.script([background('sleep 59'), say('Started.')]);
      const hasSettled = ({ texts }) => texts.join().includes('Started.');
      const loop = looping({ ...say('Let me look again.'), ...look });
      return (script, index) => {
        if (index === 0) return delegate(child);
        return hasSettled(script) ? loop(script, index) : bash(`sleep 0.2; touch ${index}`);
      };
    });
    assert.equal(code, 7);
    assert.match(stdout, /^\[wait-guard\] This turn was stopped/);
    const { stoppedTurns, abandonedJobs, earlierAnswers } = JSON.parse(stderr).waitGuard;
    assert.equal(earlierAnswers[0].text, 'Let me look again.');
    assert.deepEqual(
      stoppedTurns.map(({ target, times: count, refused }) => [target, count, refused]),
      [['tail missing.log', 6, 3]],
    );
    assert.deepEqual(
      abandonedJobs.map(({ label }) => label),
      ['sleep 59'],
    );
  });

  it('is held for a job that hangs, and still ends with an answer within 10 requests', async (t) => {
    const impatient = { id: 'tool-jobs', config: { waitTimeoutMs: 200, maxWaitTimeoutMs: 200 } };
    const steps = (host) => (host.rows.push(impatient), looping(say('The job hangs.'), [background('sleep 59')]));
    const { code, stdout, stderr, requests } = await run(t, undefined, steps);
    assert.deepEqual([code, stdout], [3, 'The job hangs.\n']);
    assert.ok(requests.length <= 10, `${requests.length} requests`);
    assert.match(stderr, /Turn ended by.*\n.*Job abandoned.*\n$/);
  });

  it('is held for the job that it polled, beside the message of a plugin, and may give it up at a check-in', async (t) => {
    const steps = (host) => {
      host.rows.push(pluginRow('answer-checker', new URL('support/answer-checker.js', import.meta.url)));
      const afterCheckIn = [({ lastJob }) => call('job_kill', { job_id: lastJob }), say('Gave it up.')];
      return (script, n) => {
        if (n === 0) return background(host.latch().command);
        if (!script.texts.join().includes('Check-in')) return { ...look, text: 'DRAFT' };
        const step = afterCheckIn.shift();
        return typeof step === 'function' ? step(script) : step;
      };
    };
    const { code, stdout } = await run(t, { checkInMs: 200 }, steps);
    assert.deepEqual([code, stdout], [0, 'Gave it up.\n']);
  });

  it("keeps the host's own failure code, and reports the job that it took along", async (t) => {
    const steps = () => [...times(6, look), say('Stuck.'), background('sleep 59'), rejection(400)];
    const goesOn = pluginRow('second-turn', new URL('support/second-turn.js', import.meta.url));
    const { code, stderr } = await run(t, undefined, (host) => (host.rows.push(goesOn), steps()));
    assert.equal(code, 1);
    assert.match(stderr, /\[wait-guard\] Turn ended by.*\n\[wait-guard\] Job abandoned: bash-\w+ \(sleep 59\)/);
  });
});
