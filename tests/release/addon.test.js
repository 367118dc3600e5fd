// The addon's `Guard` class, as 0.1.0 had it. See README.md.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { describe, it } from 'node:test';

import { loadAddon } from '../../host/addon.js';

const { Guard } = loadAddon();
const recorded = JSON.parse(readFileSync(new URL('conversations.json', import.meta.url), 'utf8'));

function fits(actual, expected) {
  if (expected?.[0] === '*') return (actual ?? null) !== null && String(actual).includes(expected.slice(1));
  if (typeof expected !== 'object' || expected === null) return actual === expected;
  return Object.entries(expected).every(([key, part]) => fits(actual?.[key], part));
}

describe('handle', () => {
  for (const { name, config = {}, facts: own, steps } of recorded.conversations) {
    it(name, () => {
      const guard = new Guard(JSON.stringify(config));
      const facts = { ...recorded.facts, ...own };
      const ask = (question) => JSON.stringify(facts[JSON.parse(question).ask] ?? null);
      let now = 0;
      for (const { events, agent = 'root', times = 1, afterMs = 0, gives = [], never = [], ...step } of steps) {
        Object.assign(facts, step.facts);
        now += afterMs;
        const actions = Array.from({ length: times }, () => events)
          .flat()
          .flatMap((event) => JSON.parse(guard.handle(now, agent, JSON.stringify(event), ask)));
        const has = (expected) => actions.some((action) => fits(action, expected));
        const unwanted = [...never, ...(gives[0]?.do === 'warn' ? [] : ['warn'])];
        const isKept = gives.every(has) && !unwanted.some((action) => has({ do: action }));
        assert.ok(isKept, `${JSON.stringify(events)} gave ${JSON.stringify(actions)}`);
      }
    });
  }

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
