// Calls that the core hears of late must be treated as if it had been asked about each. `SEEDS` widens the sweep.

import assert from 'node:assert/strict';
import { it } from 'node:test';

import { Backlog } from '../../host/backlog.js';
import { Mount } from '../../host/mount.js';
import { seeded } from '../seeded.js';
import { FakeHost, GENERATIONS, hostFor } from './support/fake-host.js';

const SEEDS = Number(process.env.SEEDS ?? 8);

const fail = (message) => () => {
  throw new Error(message);
};
const BODIES = [() => 'ok', () => 'ok', () => 'ok', () => '{"error":"401 Unauthorized"}', fail('no such row')];
const ARGUMENTS = {
  mcp__db__row: (n) => ({ row: n }),
  mcp__web__open: (n, random) => ({ url: `http://localhost/${n}`, timeout: random.below(3) }),
  mcp__jobs__wait: (n) => ({ id: `${n}` }),
  write: (n, random) => ({ file_path: `out-${n}.txt`, content: random.pick(['same', `text ${n}`]) }),
  edit: (n, random) => ({ file_path: random.pick(['a', './a']), old_string: `${n}`, new_string: '' }),
  todo_write: (n) => ({ todos: [{ content: `${n}`, status: 'pending' }] }),
  ask_user_question: (n) => ({ question: `${n}` }),
  read: (n) => ({ file_path: `${n}.log` }),
  bash: (n) => ({ command: `tail ${n}.log` }),
};

/** Everything that a model or a person is shown in a session of runs of calls. */
async function play(seed) {
  const random = seeded(seed);
  const host = new FakeHost(random.pick(GENERATIONS)).load({ mode: random.pick(['enforce', 'enforce', 'observe']) });
  const [agents, shown] = [[host.agent(), host.agent()], []];
  let fresh = 0;
  for (let step = 1; step <= 30; step++) {
    const [agent, tool, body] = [random.pick(agents), random.pick(Object.keys(ARGUMENTS)), random.pick(BODIES)];
    const run = async (parent) => {
      const repeats = random.pick([0, 0, 1, 5, 10]);
      for (let left = random.pick([1, 3, 12, 80]); left > 0; left--) {
        const n = random.below(10) < repeats ? fresh - random.below(random.pick([1, 3, 300])) : ++fresh;
        const options = { body: random.below(8) === 0 ? random.pick(BODIES) : body, parent, step };
        shown.push((await host.call(agent, tool, ARGUMENTS[tool](n, random), options)).text);
      }
      return 'done';
    };
    if (random.below(4) > 0) await run();
    else shown.push((await host.call(agent, 'run_code', { code: `await go(${step})` }, { body: run })).text);
    if (random.below(4) === 0) host.emit('agent/inbox/claimed', { agent, message: host.message(), turn: 1 });
  }
  shown.push(...agents.map((agent) => host.command(agent, '').text));
  host.unload();
  return shown;
}

it('gives every call the result that it gets when the core is asked at once', async (t) => {
  t.mock.method(performance, 'now', () => 1000);
  t.mock.method(console, 'error', () => {});
  const { send } = Mount.prototype;
  let [late, refused] = [0, 0];
  t.after(() => (Mount.prototype.send = send));
  for (let seed = 1; seed <= SEEDS; seed++) {
    Mount.prototype.send = function (agent, event, now) {
      late += Number(event.call !== undefined && now !== undefined);
      return send.call(this, agent, event, now);
    };
    const together = await play(seed);

    let mount;
    Mount.prototype.send = function (...given) {
      return send.apply((mount = this), given);
    };
    const { judge } = Backlog.prototype;
    Backlog.prototype.judge = (agent, call) => mount.send(agent.id, { call });
    const oneByOne = await play(seed).finally(() => (Backlog.prototype.judge = judge));

    assert.deepEqual(together, oneByOne, `seed ${seed}`);
    refused += together.filter((text) => text.startsWith('Error: [wait-guard]')).length;
  }
  assert.ok(late > 20 * SEEDS && refused > SEEDS, `${late} calls were told late, and ${refused} refused`);
});

it('a fault in telling the core of earlier calls does not cost the event that followed them', async (t) => {
  const host = hostFor(t, 'rc.8');
  const agent = host.agent();
  const unreadable = { row: 2, toJSON: fail('cannot be written') };
  for (const given of [{ row: 1 }, unreadable]) await host.call(agent, 'mcp__db__row', given, { step: 1 });
  assert.match(host.command(agent, '').text, /^Mode: on/);
  assert.deepEqual(host.stderr, ['[wait-guard] going on without judging calls: cannot be written']);
});
