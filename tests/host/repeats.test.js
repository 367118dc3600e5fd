import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, it } from 'node:test';

import { isHost02 } from '../../scripts/workbench.js';
import { sourceOf } from './support/host.js';
import { background, bash, call, delegate, program, readJob, say, times, together } from './support/model.js';
import { borrowHost, sharedHost } from './support/pool.js';

const TRIES = 14;
/** For loops whose rounds start a process or an agent, and so take long. */
const ROUNDS = 10;
/** On a busy machine any call may take long enough to count as a slow poll, unless the pace is set beyond reach. */
const NEVER_PACED = { config: { pacedPollMs: 3_600_000 } };
const read = (file_path) => call('read', { file_path });
const edit = (file_path, old_string, new_string) => call('edit', { file_path, old_string, new_string });
const firstRefusal = ({ results, refusals }) => results.findIndex(({ id }) => id === refusals[0]?.id) + 1;

/** A model that makes these calls, and answers as soon as the guard says anything. */
const heeding = (steps) => (script, n) =>
  script.texts.join().includes('[wait-guard] This call') || n === steps.length ? say('I am stuck.') : steps[n];

/** Each gives its steps, with the results of a tool that is not the host's, and the call that is refused. */
const LOOPS = {
  'a failing edit': (file) => ({ steps: [read(file), ...times(TRIES, edit(file, 'absent', 'two'))], refused: 7 }),
  'an edit that guesses at the text to replace': (file) => ({
    steps: [read(file), ...Array.from({ length: TRIES }, (_, n) => edit(file, `guess ${n}`, 'two'))],
    refused: 7,
  }),
  'a read further and further past the end of a file': (file) => ({
    steps: Array.from({ length: TRIES }, (_, n) => call('read', { file_path: file, offset: 10 * (n + 1) })),
    refused: 6,
  }),
  'changing commands that the host rejects': () => ({
    steps: Array.from({ length: TRIES }, (_, n) => call('bash', { command: `mkdir d${n}`, description: n })),
    refused: 6,
  }),
  'an edit and its undoing': (file) => ({
    steps: [read(file), ...times(TRIES / 2, [edit(file, 'one', 'two'), edit(file, 'two', 'one')]).flat()],
    refused: 10,
  }),
  'a command that no table knows': () => ({ steps: times(TRIES, bash('mkdir -p out && echo ready')), refused: 8 }),
  'an unknown tool': () => ({
    steps: times(TRIES, call('mcp__ci__state', { run: 7 })),
    canned: times(TRIES, { tool: 'mcp__ci__state', result: '{"state":"queued"}' }),
    refused: 8,
  }),
  'one authorisation failure in new words': () => ({
    steps: Array.from({ length: TRIES }, (_, n) => call('mcp__wiki__search', { query: `wording ${n}` })),
    canned: times(TRIES, { tool: 'mcp__wiki__search', result: '{"error":"401 Unauthorized"}' }),
    refused: 6,
  }),
  'a failure inside programs that differ in their names': () => ({
    steps: Array.from({ length: TRIES }, (_, n) =>
      program(`const r${n} = await tools.bash({ command: 'mkdir .', description: 'd' }); return r${n}.stderr.text`),
    ),
    refused: 6,
  }),
};

describe('loops of any call', { concurrency: true }, () => {
  const [guarded, bare] = [sharedHost(NEVER_PACED), sharedHost({ plugin: false })];
  let files = 0;
  function fileWith(host, text) {
    const name = `file-${++files}.txt`;
    writeFileSync(join(host.cwd, name), text);
    return name;
  }

  for (const [name, loop] of Object.entries(LOOPS)) {
    it(`${name} runs on in the bare host, and is hinted, refused and ended`, async () => {
      const play = (host, model = (steps) => steps) => {
        const { steps, canned } = loop(fileWith(host, 'one\n'));
        return host.play(model(steps), canned);
      };
      const [alone, stubborn, willing] = await Promise.all([play(bare()), play(guarded()), play(guarded(), heeding)]);
      const { steps, refused } = loop('');
      assert.equal(alone.results.length, steps.length);

      assert.equal(firstRefusal(stubborn), refused);
      assert.match(stubborn.results.at(-1).text, /this turn stops here/);
      assert.ok(stubborn.results.length <= refused + 3, `${stubborn.results.length} calls`);

      assert.deepEqual([willing.results.length, willing.refusals], [refused - 1, []]);
      assert.deepEqual(willing.turnEnds, ['completed']);
    });
  }

  /** Each starts something that ends at once, in the same way every time. */
  const LAUNCHES = {
    job: () => background('echo "no config"; exit 1'),
    subagent: (host, child) => delegate(child),
  };
  for (const [name, launch] of Object.entries(LAUNCHES)) {
    it(`a ${name} that is started again at each of its notices is refused by the ninth round`, async () => {
      async function play(host, givesUp) {
        const child = host.script(() => say('I found nothing.'));
        const [STARTS, NOTICES] = [/started (background job|subagent) /g, /\) finished \[status|I found nothing/g];
        const count = (texts, pattern) => texts.join().match(pattern)?.length ?? 0;
        let isOver = false;
        const session = await host.begin(({ texts }) => {
          const started = count(texts, STARTS);
          if (started > count(texts, NOTICES)) return say('Waiting.');
          isOver = started === ROUNDS || givesUp.test(texts.join());
          return isOver ? say('I am stuck.') : launch(host, child);
        });
        // The bare host of 0.1 stops waking an agent after three notices, so the test hands on the later ones.
        while (!isOver) {
          const asked = session.requests.length;
          await session.until(({ requests, status }) => requests.length > asked || status === 'idle');
          if (host === bare() && session.status === 'idle') await session.followup('Go on.');
          else await session.until(({ requests }) => isOver || requests.length > asked);
        }
        await session.until(({ status }) => status === 'idle');
        return { started: count(session.script.texts, STARTS), refusals: session.refusals };
      }
      const [alone, stubborn, willing] = await Promise.all([
        play(bare(), /will be refused/),
        play(guarded(), /Every further such call/),
        play(guarded(), /Another such call will be refused/),
      ]);
      assert.equal(alone.started, ROUNDS);
      assert.ok([7, 8].includes(stubborn.started), `${stubborn.started} starts`);
      assert.match(stubborn.refusals[0].text, /has been started 7 times/);
      assert.deepEqual([willing.started, willing.refusals], [stubborn.started, []]);
    });
  }

  it('a parent that only trades the same words with its subagent is refused at its eighth message', async () => {
    async function play(host, givesUp, reply = () => 'Continuing now.') {
      const child = host.script((_script, n) => say(reply(n)));
      const count = (texts, pattern) => texts.join().match(pattern)?.length ?? 0;
      const nudges = (texts) => count(texts, /message (queued|delivered)/g);
      let isOver = false;
      const session = await host.begin(({ texts }, n) => {
        if (n === 0) return delegate(child);
        if (nudges(texts) >= count(texts, /Continuing/g)) return say('Waiting.');
        isOver = nudges(texts) === ROUNDS || givesUp.test(texts.join());
        const id = /started subagent ([\w-]+)/.exec(texts.join())[1];
        const to = { [isHost02 ? 'agent_id' : 'subagent_id']: id };
        return isOver ? say('I am stuck.') : call('send_message', { ...to, message: 'Continue.' });
      });
      await session.until(({ status }) => isOver && status === 'idle');
      return [nudges(session.script.texts), session.refusals.length > 0];
    }
    const outcomes = await Promise.all([
      play(bare(), /will be refused/),
      play(guarded(), /Refused/),
      play(guarded(), /will be refused/),
      play(guarded(), /\[wait-guard\]/, (n) => `Continuing with table ${n}.`),
    ]);
    assert.deepEqual(outcomes, [
      [ROUNDS, false],
      [7, true],
      [7, false],
      [ROUNDS, false],
    ]);
  });

  it('a job that crashes the same way is refused by the ninth round when the model waits for it', async () => {
    const round = [background('echo "no config"; exit 1'), readJob({ wait: true, timeout_ms: 10_000 })];
    const steps = times(ROUNDS, round).flat();
    const [alone, stubborn] = await Promise.all([bare().play(steps), guarded().play(steps)]);
    assert.equal(alone.results.length, 2 * ROUNDS);
    assert.ok([15, 17].includes(firstRefusal(stubborn)), `refused at ${firstRefusal(stubborn)}`);
  });

  it('a slow poll of something outside the host runs to its end, and a hasty one does not', async (t) => {
    const host = await borrowHost(t, { config: { pacedPollMs: 50, watchPolls: false } });
    const play = (where, round) => where.play([...times(ROUNDS, round).flat(), say('Merged.')]);
    const look = 'cat /dev/null';
    for (const round of [[bash(`sleep 0.05; ${look}`)], [bash('sleep 0.05'), bash(look)]]) {
      const [alone, paced, hasty] = await Promise.all([play(bare(), round), play(host, round), play(guarded(), round)]);
      const seen = ({ results, answers }) => [results.map(({ text }) => text), answers];
      assert.deepEqual(seen(paced), seen(alone));
      assert.notDeepEqual(hasty.refusals, []);
    }
  });

  it('a failing call that one program repeats is cut, even when it catches every refusal', async () => {
    const spin = `for (let i = 0; i < 200; i++) await tools.write({ file_path: 'a.txt' }).catch(() => {})`;
    const session = await guarded().play([program(spin)]);
    assert.ok(session.nestedCalls.length <= 40, `${session.nestedCalls.length} calls`);
    assert.match(session.results[0].text, /`write a.txt` has failed 5 times/);
  });

  it('a long run of new calls in one step all run, and a loop over one of them is then cut', async () => {
    const row = (id) => call('mcp__db__row', { id });
    const steps = [together(...Array.from({ length: 80 }, (_, id) => row(id))), ...times(TRIES, row(79))];
    const play = (host, model) => host.play(model, times(80 + TRIES, { tool: 'mcp__db__row', result: 'empty' }));
    const [alone, stubborn, willing] = await Promise.all([
      play(bare(), steps),
      play(guarded(), steps),
      play(guarded(), heeding(steps)),
    ]);
    assert.equal(alone.results.length, 80 + TRIES);
    assert.equal(firstRefusal(stubborn), 79 + 8);
    assert.deepEqual([willing.results.length, willing.refusals], [79 + 7, []]);
  });

  it('the same test may fail after each of many different edits', async () => {
    const file = fileWith(guarded(), 'v0\n');
    const tries = Array.from({ length: 8 }, (_, n) => [edit(file, `v${n}`, `v${n + 1}`), bash('mkdir .')]);
    const session = await guarded().play([read(file), ...tries.flat()]);
    assert.doesNotMatch(session.results.map(({ text }) => text).join(), /\[wait-guard\]/);
  });

  it('a parent and its subagents share no counts', async () => {
    const tries = times(4, bash('mkdir .'));
    const children = [1, 2].map(() => guarded().script([...tries, say('no luck')]));
    const session = await guarded().play([...children.map((child) => delegate(child)), ...tries]);
    for (const { requests, texts } of [session.script, ...children]) {
      assert.ok(requests.length > tries.length);
      assert.doesNotMatch(texts.join(), /has failed \d times/);
    }
  });

  it('a result that the host has pruned may be read again, and a loop through pruning is still cut', async () => {
    const look = bash(`cat ${fileWith(guarded(), 'A line of a long file.\n'.repeat(500))}`);
    const prune = (ctx, id) => void ctx.get('toolResultPruner').pruneSession(ctx.agents.get(id).session);
    const session = await guarded().create(times(30, async () => (await guarded().evaluate(prune, session.id), look)));
    await session.followup(session.script.prompt);
    await session.ended();
    const refused = Number(session.refusals[0].id.slice('call-'.length));
    assert.ok(refused > 16 && refused <= 24, `refused at ${refused}`);
  });

  it('a result that the host has summarised may be read again, and the count then starts anew', async () => {
    const look = bash(`cat ${fileWith(guarded(), 'A line of a file.\n'.repeat(200))}`);
    const summarise = async (ctx, id) =>
      void (await ctx.get('compaction').compactIfNeeded(ctx.agents.get(id), 'context-overflow', AbortSignal.any([])));
    const session = await guarded().create([
      ...times(3, look),
      bash('true'),
      async ({ prompt }) => {
        await guarded().evaluate(summarise, session.id);
        // The summary has taken the place of the prompt that names this script.
        await guarded().rpc('send', session.id, 'inject', prompt, sourceOf('test-driver'));
        return look;
      },
      say('A file was read.'),
      ...times(3, look),
    ]);
    await session.followup(session.script.prompt);
    await session.ended();
    assert.ok(session.events.some(({ type }) => type === 'compaction/summary'));
    assert.deepEqual(
      session.refusals.map(({ id }) => id),
      ['call-9'],
    );
  });
});
