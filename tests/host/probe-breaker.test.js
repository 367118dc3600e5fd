import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { describe, it } from 'node:test';

import { hostFor } from './support/host.js';
import { background, bash, call, delegate, program, readJob, say, times, together } from './support/model.js';
import { borrowHost, sharedHost } from './support/pool.js';

const CASES = new URL('../cases/', import.meta.url);
const cases = readdirSync(CASES)
  .filter((file) => file.endsWith('.jsonl'))
  .flatMap((file) => readFileSync(new URL(file, CASES), 'utf8').trim().split('\n'))
  .map((line) => JSON.parse(line))
  .filter(({ missed }) => !missed)
  // Each call is played as a step of its own, with nothing in between, and takes no time.
  .filter(({ calls }) => calls.every(({ takesMs }) => !(takesMs >= 15_000)))
  .filter(({ calls }) => calls.every(({ user, step, gapMs }) => !user && step === undefined && !(gapMs > 120_000)));

// The Rust tests judge every case. What the host adds is each tool's path to the guard, called directly or from a
// program, so the shortest case for each path and verdict is played here. `CASES=all` plays them all.
const pathsOf = ({ expect, calls }) =>
  calls
    .flatMap(({ tool, nested = [] }) => [tool, ...nested.map((inner) => `${tool} ${inner.tool}`)])
    .map((path) => `${expect} ${path.replace(/mcp__.*/, 'mcp')}`);
const shortestLast = cases.toSorted((one, other) => other.calls.length - one.calls.length);
const shortestByPath = new Map(shortestLast.flatMap((one) => pathsOf(one).map((path) => [path, one])));
const played = process.env.CASES === 'all' ? cases : new Set(shortestByPath.values());

describe('the labelled cases', { concurrency: 8 }, () => {
  // A case has one result for each call, so the guard must not repeat a look by itself.
  const host = sharedHost({ config: { watchPolls: false } });
  for (const { id, expect, by = 6, calls } of played) {
    it(id, async () => {
      const steps = calls.map(({ tool, args }) => call(tool, args));
      const { refusals, results } = await host().play(steps, calls);
      if (expect === 'stop') return assert.ok(results.slice(0, by).some(({ id }) => id === refusals[0]?.id));
      assert.deepEqual(refusals, []);
      // A hint goes before the exit code.
      for (const [index, { result }] of calls.entries())
        assert.ok(results[index].text.startsWith(result.replace(/\n\[exit code: \d+\]$/, '')));
    });
  }
});

describe('a model that loops', { concurrency: true }, () => {
  // On a busy machine any call may take long enough to count as a slow poll.
  const host = sharedHost({ config: { pacedPollMs: 3_600_000 } });
  const look = bash('tail -n 3 missing.log');
  const polls = {
    'a shell probe': look,
    'a job read': readJob(),
    'a job list': call('job_list'),
    'an agent list': call('list_agents'),
    'a read that fails': call('read', { file_path: 'missing.txt' }),
    'a search': call('glob', { pattern: '*.done' }),
    'a program': ({ lastJob }, n) =>
      program(`const v${n} = await tools.job_output({ job_id: '${lastJob}' }); return v${n}.text`),
    'two probes in turn': (_script, n) => (n % 2 ? look : call('job_list')),
  };
  for (const [name, poll] of Object.entries(polls)) {
    it(`with ${name} has its turn ended cleanly within 10 requests, and its job lives`, async () => {
      const session = await host().play([background(host().latch().command), ...times(47, poll)]);
      assert.ok(session.requests.length <= 10, `${session.requests.length} requests`);
      assert.deepEqual(session.turnEnds, ['completed']);
      assert.match(session.results.at(-1).text, /this turn stops here/);
      await session.until(({ shown }) => shown.length === 1);
      assert.match(session.shown[0], /^Turn ended by the wait guard/);
      assert.equal((await session.state()).jobs[0].status, 'running');
    });
  }

  it('is hinted, refused and warned in that order, and gets a fresh look after a message', async () => {
    const session = await host().play([background(host().latch().command), ...times(47, look)]);
    const [first, second, third, fourth, fifth] = session.results.slice(1).map(({ text }) => text);
    assert.doesNotMatch(first + second, /wait-guard/);
    assert.match(third, /No such file[^]*\n\[wait-guard\] Nothing has changed/);
    assert.match(
      fourth,
      /Refused: `tail -n 3 missing.log`.*\nAlready known: ".*No such file.*\n.*job bash-\w+ is still running/,
    );
    assert.match(fifth, /Every further such look will be refused/);
    const before = session.results.length;
    await session.followup('and now?');
    await session.ended(2);
    assert.doesNotMatch(session.results[before].text, /wait-guard/);
  });

  for (const [name, noOp] of [
    ['programs', program('console.log("ok")')],
    ['commands', (_s, n) => bash(`echo waiting ${n}`)],
  ]) {
    it(`with 38 ${name} that do nothing has its turn ended within 8 requests`, async () => {
      const session = await host().play(times(38, noOp));
      assert.ok(session.requests.length <= 8, `${session.requests.length} requests`);
      assert.deepEqual([session.refusals[0].id, session.turnEnds], ['call-3', ['completed']]);
    });
  }

  it('inside one program is cut within 50 calls, even when it catches every refusal', async () => {
    const spin = ({ lastJob }) =>
      program(`for (let i = 0; i < 500; i++) await tools.job_output({ job_id: '${lastJob}' }).catch(() => {})`);
    const session = await host().play([background(host().latch().command), spin]);
    assert.ok(session.nestedCalls.length <= 50, `${session.nestedCalls.length} calls`);
    assert.match(session.results[1].text, /\[wait-guard\] Refused.*in a loop inside this program/);
  });

  it('may still retry with pauses inside one program, and search one file in many ways', async () => {
    const retry = `for (let i = 0; i < 30; i++) { await tools.glob({ pattern: '*.up' }); await new Promise((r) => setTimeout(r, 150)) }`;
    const search = (word) =>
      program(
        `const r = await tools.bash({ command: 'cat /etc/passwd', description: 'd' }); return r.stdout.text.includes('${word}')`,
      );
    const session = await host().play([program(retry), ...['aa1', 'bb2', 'cc3', 'dd4', 'ee5', 'ff6'].map(search)]);
    assert.deepEqual(session.refusals, []);
  });

  it('loses no queued message, and no job output', async () => {
    const job = host().latch();
    let session;
    const interject = async (script) => (await session.followup('also this'), readJob()(script));
    session = await host().create([
      background(job.command),
      interject,
      ...times(5, readJob()),
      say('stopped'),
      say('heard'),
      readJob(),
    ]);
    await session.followup(session.script.prompt);
    await session.ended(2);
    assert.equal(session.messagesFrom('user').at(-1).text, 'also this');
    job.open();
    await session.ended(3);
    assert.equal(session.script.texts.join('\n').match(/^opened\n\[status: completed/gm).length, 1);
  });

  it('goes on when the step that ended the turn also did work', async () => {
    const session = await host().play([...times(5, look), together(look, bash('touch made')), say('carried on')]);
    assert.match(session.messagesFrom('wait-guard')[0].text, /the turn goes on/);
    assert.deepEqual(session.shown, []);
  });

  it('does not share its counts with another agent', async () => {
    const sessions = await Promise.all([host().play(times(3, look)), host().play(times(3, look))]);
    assert.deepEqual(
      sessions.flatMap(({ refusals }) => refusals),
      [],
    );
  });

  it("in a subagent is shown in the root's session", async () => {
    const session = await host().play([delegate(host().script(times(47, look)), { label: 'audit' })]);
    assert.match(session.shown.join('\n'), /^Subagent stopped by the wait guard: "audit"/m);
  });

  it('while a child runs is held quietly', async () => {
    const work = host().latch();
    const child = host().script([bash(work.command), say('child result')]);
    const session = await host().begin([delegate(child), ...times(6, call('list_agents')), say('final')]);
    await session.until(({ shown }) => shown.length === 1);
    assert.match(session.shown[0], /stays open/);
    assert.deepEqual([session.requests.length, session.turnEnds], [7, []]);
    work.open();
    await session.ended();
    assert.deepEqual([session.requests.length, session.turnEnds], [8, ['completed']]);
  });
});

it('honours exempt commands and tools, and further probe tools', async (t) => {
  const config = { exemptCommands: ['^tail '], exemptTools: ['job_*'], probeTools: ['mcp__ci__*'] };
  const host = await borrowHost(t, { config });
  const refusals = async (tool, args) =>
    (await host.play(times(5, call(tool, args)), times(5, { tool, result: 'same' }))).refusals.length;
  assert.equal(await refusals('bash', { command: 'tail x.log' }), 0);
  assert.equal(await refusals('job_list', {}), 0);
  assert.equal(await refusals('mcp__ci__status', { run: 7 }), 2);
  assert.equal(await refusals('mcp__mail__send', { to: 7 }), 0);
});

it('ends a headless loop with exit code 0, and first lets a short job finish', async (t) => {
  const host = await hostFor(t, { profile: 'headless' });
  const job = host.latch();
  const script = host.script((self, n) => {
    if (n === 0) return background(`${job.command}; touch finished`);
    if (self.texts.some((text) => text.includes('finished [status'))) return say('it is done');
    if (n === 6) setTimeout(job.open, 1000);
    return readJob()(self);
  });
  assert.equal(await host.runHeadless(script), 0);
  assert.ok(host.has('finished') && script.requests.length <= 10, `${script.requests.length} requests`);
  assert.doesNotMatch(script.texts.filter((text) => text.includes('[wait-guard]')).join(), /end the turn|wake you/);
  assert.match(host.stderr, /^\[wait-guard\] Loop stopped/);
});
