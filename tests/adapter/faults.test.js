// Breaks each host call that the adapter makes, one at a time, under a scenario that needs them all.

import assert from 'node:assert/strict';
import { it } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';

import { loadAddon } from '../../host/addon.js';
import { GENERATIONS, hostFor, tick } from './support/fake-host.js';

const ADAPTER = new URL('../../host/', import.meta.url).href;

/** Wraps every method of `target`, so that calls by the adapter are noted and the chosen one fails. */
function instrument(target, name, { used, broken }, keys = Object.keys(target)) {
  for (const key of keys.filter((one) => typeof target[one] === 'function')) {
    const original = target[key];
    target[key] = function (...args) {
      if (new Error().stack.split('\n')[2].includes(ADAPTER)) {
        used.add(`${name}.${key}`);
        if (broken === `${name}.${key}`) throw new Error(`${broken} is broken`);
      }
      return original.apply(this, args);
    };
  }
}

async function scenario(t, generation, broken) {
  const faults = { used: new Set(), broken };
  const config = { perCallMaxMs: 2, defaultWaitMs: 2, maxConsecutiveWakes: 4, firstWaitMs: 1, nudge: false };
  const host = hostFor(t, generation, config, (fake) => {
    for (const [name, service] of Object.entries(fake.services)) instrument(service, name, faults);
    instrument(fake.services.jobs.events ?? {}, 'jobs.events', faults);
    instrument(fake.ctx.registry, 'registry', faults);
    instrument(fake.ctx, 'ctx', faults, ['get', 'inject']);
  });
  host.services.commands.execute = async () => {};
  instrument(host.services.commands, 'commands', faults, ['execute']);

  for (let round = 0; round < 2; round++) {
    const agent = host.agent();
    instrument(agent, 'agent', faults, ['followup', 'steer', 'inject', 'cancel']);
    instrument(agent.inbox, 'inbox', faults);
    host.sections.get('wait-guard')?.text({ agent });

    const job = host.jobs.start(agent);
    assert.equal((await host.call(agent, 'job_output', { job_id: job.id, wait: true, timeout_ms: 1 })).isError, false);
    for (let n = 0; n < 8; n++) await host.call(agent, 'bash', { command: 'tail a.log' });
    assert.equal((await host.call(agent, 'bash', { command: 'make' }, { body: () => 'made' })).text, 'made');
    host.jobs.finish(job, { silently: true });

    for (let n = 0; n < 5; n++) await (host.jobs.finish(host.jobs.start(agent)), tick());
    const child = host.startChild(agent);
    host.emit('subagent/start', { id: 'remote', local: false });
    agent.followup(host.message());
    await tick();
    host.emit('subagent/end', { id: 'remote' });
    await host.settle(child);
    await tick();
    assert.equal(agent.status, 'idle');
    assert.equal(
      new Set(agent.delivered.filter(({ source }) => source.form !== 'notice')).size,
      7,
      'no message is lost',
    );

    const doomed = host.startChild(host.agent());
    instrument(doomed, 'agent', faults, ['steer']);
    const dying = host.jobs.start(doomed);
    doomed.followup(host.message());
    await tick();
    await sleep(3);
    host.jobs.finish(dying);
    await tick();
    assert.equal(doomed.status, 'idle');
  }
  return { used: faults.used, stderr: host.stderr };
}

for (const generation of GENERATIONS) {
  it(`${generation}: work goes on whichever host call fails, and the fault is reported once`, async (t) => {
    const { used, stderr } = await scenario(t, generation);
    assert.deepEqual(stderr, []);
    assert.ok(used.size >= 17, [...used].join());
    for (const broken of used) {
      await t.test(broken, async (sub) => {
        const lines = (await scenario(sub, generation, broken)).stderr;
        // Its stand-in, listChildren, gives the same answer.
        assert.equal(lines.length, broken === 'subagents.listDescendants' ? 0 : 1, lines.join('\n'));
        for (const line of lines) assert.ok(line.startsWith('[wait-guard]') && line.includes(broken), line);
      });
    }
  });
}

it('work goes on when the core itself throws', async (t) => {
  const host = hostFor(t, 'rc.8');
  const agent = host.agent();
  host.startChild(agent);
  t.mock.method(loadAddon().Guard.prototype, 'handle', () => assert.fail('the core is broken'));
  assert.equal((await host.call(agent, 'bash', { command: 'make' }, { body: () => 'made' })).text, 'made');
  agent.followup(host.message());
  await tick();
  assert.deepEqual([agent.status, host.stderr.length], ['idle', 1]);
});

it('a wait goes through on a host without a job service, which is said once', async (t) => {
  const host = hostFor(t, 'rc.8', { perCallMaxMs: 1 }, (fake) => delete fake.services.jobs);
  const agent = host.agent();
  const args = { job_id: host.jobs.start(agent).id, wait: true, timeout_ms: 2 };
  for (let n = 0; n < 2; n++) assert.equal((await host.call(agent, 'job_output', args)).isError, false);
  assert.deepEqual(host.stderr, ['[wait-guard] going on without the job service: this host has none']);
});

it('events that trail a disposal do not bring the agent back', (t) => {
  const host = hostFor(t, 'rc.8');
  const [known, neverSeen] = [host.agent(), host.agent()];
  known.inject(host.message());
  for (const agent of [known, neverSeen]) host.dispose(agent);
  const core = t.mock.method(loadAddon().Guard.prototype, 'handle');
  for (const agent of [known, neverSeen]) {
    agent.inject(host.message());
    host.emit('agent/status', { agent, status: 'idle' });
  }
  assert.deepEqual([core.mock.callCount(), host.stderr], [0, []]);
});
