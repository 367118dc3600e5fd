// Random trees of agents and random orders of events, with the gate's promises checked at each one.

import assert from 'node:assert/strict';
import { it } from 'node:test';

import { seeded } from '../seeded.js';
import { GENERATIONS, hostFor, tick } from './support/fake-host.js';

const SEEDS = 300;
const MAX_CHILDREN = 12;
const MAX_MOVES = 20_000;

async function simulate(t, seed) {
  const random = seeded(seed);
  const config = { nudge: false, releaseOn: random.pick([['*'], ['user', 'agent-message']]) };
  const host = hostFor(t, random.pick(GENERATIONS), config);
  /** What may happen next, in any order. */
  const pending = [];
  const later = () => new Promise((resolve) => pending.push(resolve));
  const unsettled = new Map();
  const sent = [];
  const faults = [];
  let budget = MAX_CHILDREN;
  host.listeners.get('agent/inbox/inserted').push(({ agent, message }) => sent.push([agent, message]));

  function enliven(agent, depth) {
    const children = new Set();
    unsettled.set(agent, children);
    agent.think = async () => {
      agent.isThinking = true;
      await later();
      while (depth < 3 && budget > 0 && random.below(5) < (depth === 0 ? 4 : 2)) spawn(agent, depth + 1);
      agent.isThinking = false;
    };
    agent.onTurnEnd = (wasStopped) => {
      const hasReason = wasStopped || agent.inbox.nextTurn.length > 0;
      if (children.size > 0 && !hasReason) faults.push(`${agent.id} closed its turn early`);
    };
    agent.followup(host.message());
    return agent;
  }

  function spawn(parent, depth) {
    budget--;
    const job = !host.isLate && random.below(3) === 0 && host.jobs.start(parent, { kind: 'subagent' });
    const ticket = {};
    unsettled.get(parent).add(ticket);
    const live = async () => {
      // A fork's job exists before its start event, and its notice follows its end event.
      if (job) await later();
      const child = enliven(host.startChild(parent), depth);
      if (random.below(3) === 0) await later().then(() => parent.steer(host.message({ kind: 'agent-message' })));
      do await later();
      while (child.status !== 'idle' || unsettled.get(child).size > 0);
      if (!job) return host.settle(child, () => later().then(() => unsettled.get(parent).delete(ticket)));
      host.emit('subagent/end', { id: child.id });
      host.dispose(child);
      await later();
      unsettled.get(parent).delete(ticket);
      return host.jobs.finish(job);
    };
    void live();
  }

  const root = enliven(host.agent(), 0);
  await tick();
  for (let move = 0; pending.length > 0; move++, await tick()) {
    assert.ok(move < MAX_MOVES, `seed ${seed} never comes to rest: ${faults[0]}`);
    for (const [agent, children] of unsettled) {
      const isHeld = agent.status === 'running' && !agent.isThinking;
      if (isHeld && (children.size === 0 || agent.inbox.nextTurn.some(({ source }) => source.kind === 'user'))) {
        faults.push(`${agent.id} is held without cause`);
      }
    }
    const disturbance = random.below(30);
    if (disturbance < 2) root[disturbance === 0 ? 'steer' : 'followup'](host.message());
    else if (disturbance === 2 && root.status === 'running' && !root.isThinking) root.cancel();
    else pending.splice(random.below(pending.length), 1)[0]();
  }

  for (const [agent, message] of sent)
    if (!agent.delivered.includes(message)) faults.push(`${agent.id} lost ${message.source.kind}`);
  assert.deepEqual([faults, root.status, host.agents.size, host.stderr], [[], 'idle', 1, []], `seed ${seed}`);
  return MAX_CHILDREN - budget;
}

it('no turn closes early, no hold outlives its cause, and no notice is lost', async (t) => {
  let children = 0;
  for (let seed = 1; seed <= SEEDS; seed++) children += await simulate(t, seed);
  assert.ok(children > 5 * SEEDS, `only ${children} children`);
});
