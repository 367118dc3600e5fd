// The addon's `Guard` class, as the releases had it. See README.md.

import assert from 'node:assert/strict';
import { describe, it } from 'node:test';

import { loadAddon } from '../../host/addon.js';
import { pinned, RELEASES } from './releases.js';

const { Guard } = loadAddon();

function fits(actual, expected) {
  if (expected === '#') return typeof actual === 'number';
  if (expected?.[0] === '*') return (actual ?? null) !== null && String(actual).includes(expected.slice(1));
  if (typeof expected !== 'object' || expected === null) return actual === expected;
  if (typeof actual === 'string') return fits(JSON.parse(actual), expected);
  if (Array.isArray(expected) && actual?.length !== expected.length) return false;
  return Object.entries(expected).every(([key, part]) => fits(actual?.[key], part));
}

/** A host that knows only what one release had. */
class OldHost {
  now = 0;
  kept = [];

  constructor(config, can, facts) {
    Object.assign(this, { config, can, facts });
    this.load();
  }

  load() {
    this.guard = new Guard(JSON.stringify(this.config));
    if (this.can) this.send('root', { host: { can: this.can } });
    for (const { agent, state } of this.kept.splice(0)) {
      this.send(agent, { seen: {} });
      this.send(agent, { kept: { state } });
    }
  }

  /** A number in place of an event lets that many milliseconds pass. */
  send(agent, event) {
    if (typeof event === 'number') {
      this.now += event;
      return [];
    }
    const ask = (question) => JSON.stringify(this.facts[JSON.parse(question).ask] ?? null);
    const actions = JSON.parse(this.guard.handle(this.now, agent, JSON.stringify(event), ask));
    for (const action of actions) if (action.do === 'keep') this.kept.push({ agent, state: action.state });
    return actions;
  }
}

function play({ config = {}, facts, steps }, recorded) {
  const host = new OldHost(config, recorded.can, { ...recorded.facts, ...facts });
  for (const { events, agent = 'root', times = 1, afterMs = 0, gives = [], never = [], ...step } of steps) {
    Object.assign(host.facts, step.facts);
    host.now += afterMs;
    if (step.reloads) host.load();
    const actions = Array.from({ length: times }, () => events)
      .flat()
      .flatMap((event) => host.send(agent, event));
    const has = (expected) => actions.some((action) => fits(action, expected));
    const unwanted = [...never, ...(gives[0]?.do === 'warn' ? [] : ['warn'])];
    const isKept = gives.every(has) && !unwanted.some((action) => has({ do: action }));
    assert.ok(isKept, `${JSON.stringify(events)} gave ${JSON.stringify(actions)}`);
  }
}

for (const release of RELEASES) {
  describe(`the conversations of ${release}`, () => {
    const recorded = pinned(release, 'conversations.json');
    for (const conversation of recorded.conversations) it(conversation.name, () => play(conversation, recorded));
  });
}

describe('handle', () => {
  it('names the agent and the job in its questions', () => {
    const questions = [];
    const call = { id: '1', tool: 'job_output', arguments: { job_id: 'bash-1', wait: true } };
    new Guard('{}').handle(0, 'main', JSON.stringify({ call }), (json) => (questions.push(JSON.parse(json)), 'null'));
    assert.ok(questions.some((question) => fits(question, { ask: 'job', about: 'main', id: 'bash-1' })));
  });
});

describe('the rest of the class', () => {
  const setup = (config) => JSON.parse(new Guard(JSON.stringify(config)).setup());

  it('tells the adapter how to set itself up', () => {
    const { problems, capsWakes, policy, commandDescription } = setup(null);
    assert.deepEqual([problems, capsWakes, typeof policy, typeof commandDescription], [[], false, 'string', 'string']);
    assert.ok(fits(setup({ maxConsecutiveWakes: 2, policySection: false }), { capsWakes: true, policy: null }));
    assert.match(setup({ probeLimt: 2 }).problems.join('\n'), /^\[wait-guard\] .*probeLimt/);
  });

  it('throws on a config that is not JSON, or has a bad cap', () => {
    for (const config of ['{', '{"maxConsecutiveWakes": 1.5}']) assert.throws(() => new Guard(config), /wait-guard/);
  });

  it('says whose arguments it reads', () => {
    const guard = new Guard('{"exemptTools": ["deploy"]}');
    const answers = ['bash', 'job_output', 'run_code', 'deploy'].map((tool) => guard.readsArguments(tool));
    assert.deepEqual(answers, [true, true, true, false]);
  });
});

describe('what 0.2.0 added to the class', () => {
  it('says whether to send the output of jobs', () => {
    const watchesOutput = (config) => JSON.parse(new Guard(config).setup()).watchesOutput;
    assert.deepEqual([typeof watchesOutput('{}'), watchesOutput('{"wakeOnOutput": ["ready"]}')], ['boolean', true]);
  });

  // An adapter may take a shortcut when these two say so. The answer that allows none is always right.
  it('calls no argument incidental that tells two calls apart', () => {
    const guard = new Guard('{"probeTools": ["mcp__ci__get_*"]}');
    for (const tool of ['bash', 'job_output', 'run_code', 'mcp__ci__get_run']) {
      assert.equal(guard.incidentalArguments(tool), null, tool);
    }
    const incidental = guard.incidentalArguments('mcp__crm__sync');
    assert.ok(incidental === null || !incidental.includes('account'));
  });

  it('does not ignore the end of a turn that it would hold', () => {
    const host = new OldHost({}, [], { child: 'running' });
    host.send('root', { seen: {} });
    assert.equal(typeof host.guard.ignoresStop('root'), 'boolean');
    host.send('child', { childStarted: { parent: 'root' } });
    assert.deepEqual([host.guard.ignoresStop('root'), host.guard.ignoresStop('unknown')], [false, false]);
  });
});
