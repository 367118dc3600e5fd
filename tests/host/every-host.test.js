// The short set, for every host: loading, one behaviour of each rule, a moved command and replay.

import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { describe, it } from 'node:test';

import { environment, hostName, node } from '../../scripts/workbench.js';
import { CAP_OF_THREE } from './support/host.js';
import { background, bash, delegate, program, say, times, waitOnJob } from './support/model.js';
import { sharedHost } from './support/pool.js';

const LOG_FORMAT = { 'rc.8': 0, '0.1.2': 0, '0.1.5': 3, 0.2: 4 }[hostName];

describe(`host ${hostName}`, () => {
  const host = sharedHost({ whole: true, rows: CAP_OF_THREE });
  /** What the guard decided live, which replay must find again. */
  const decisions = [];

  describe('live', { concurrency: true }, () => {
    it('loads the plugin, which answers its command', async () => {
      const { kind, text } = await (await host().create([])).command('/wait-guard');
      assert.deepEqual([kind, /Mode: on/.test(text)], ['success', true]);
    });

    it('pauses a turn at a long wait, and the notice wakes the agent', async () => {
      const job = host().latch();
      const session = await host().play([background(job.command), waitOnJob(115_000), say('built')]);
      assert.deepEqual([session.requests.length, session.turnEnds], [2, ['completed']]);
      job.open();
      await session.ended(2);
      assert.match(session.script.texts.at(-1), /opened\n\[status: completed/);
      assert.equal(session.requests.length, 3);
      decisions.push([session, 'pause-turn', session.calls[1].callId]);
    });

    it('ends a loop within 10 requests, and tells the person', async () => {
      const session = await host().play(times(47, bash('tail missing.log')));
      assert.ok(session.requests.length <= 10, `${session.requests.length} requests`);
      assert.deepEqual([session.refusals[0].id, session.turnEnds], ['call-4', ['completed']]);
      await session.until(({ shown }) => shown.length > 0);
      decisions.push([session, 'refuse', session.refusals[0].id]);
    });

    it("places a program's parse failure", async () => {
      const { results } = await host().play([program('let a;\nconst = 2;')]);
      assert.match(results[0].text, /^Error: code run failed[^]*\[wait-guard\] .*line 2/);
    });

    it("holds a turn for a subagent's result", async () => {
      const work = host().latch();
      const session = await host().begin([
        delegate(host().script([bash(work.command), say('no findings')])),
        say('early'),
      ]);
      await session.held();
      work.open();
      await session.ended();
      assert.deepEqual([session.turnEnds, session.messagesFrom('subagent-settled').length], [['completed'], 1]);
    });

    it('moves a foreground command when the person writes, and loses none of its output', async () => {
      const work = host().latch();
      const session = await host().begin([bash(`echo early; ${work.command}`), say('running')]);
      await session.until(({ calls }) => calls.length === 1);
      await session.steer('are you there?');
      await session.ended();
      assert.match(session.results[0].text, /^early\n.*moved to background job/);
      work.open();
      await session.ended(2);
      assert.match(session.script.texts.at(-1), /```\nopened\n\[status: completed/);
    });

    it("wakes an agent past the host's cap of three", async () => {
      const jobs = times(4).map(() => host().latch());
      const session = await host().play(jobs.flatMap(({ command }) => [background(command), say('started')]));
      for (const [index, job] of jobs.entries()) {
        job.open();
        await session.ended(index + 2);
      }
      assert.equal(session.messagesFrom('tool-jobs').length, 4);
    });
  });

  it('exits cleanly, and its logs replay to the same decisions', async () => {
    assert.equal(await host().shutDown(), 0);
    assert.equal(host().stderr.replace(/^\[wait-guard\] woke an agent past .*\n/m, ''), '');
    const command = join(host().profileFolder, 'node_modules', 'dsh-wait-guard', 'bin', 'wait-guard.js');
    const options = { env: environment({ DSH_HOME: host().home }), encoding: 'utf8' };
    const { sessions, skipped } = JSON.parse(spawnSync(node, [command, 'replay', '--json'], options).stdout);
    assert.deepEqual([...skipped, ...sessions.flatMap(({ warnings }) => warnings)], []);
    assert.equal(decisions.length, 2);
    for (const [session, decision, callId] of decisions) {
      const { format, toolCalls, findings } = sessions.find(({ id }) => id === session.id);
      const first = findings.find(({ action }) => action === decision).callId;
      assert.deepEqual([format, toolCalls, first], [LOG_FORMAT, session.calls.length, callId]);
    }
  });
});
