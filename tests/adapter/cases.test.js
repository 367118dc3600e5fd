// Plays every case through the shipped adapter, and requires the verdicts that the Rust fake host gave.
// No command or program in a case is run.

import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { it } from 'node:test';

import { sleep, virtualTime } from './simulated/time.js';
import { hostFor } from './support/fake-host.js';

const CASES = new URL('../cases/', import.meta.url);
const DAY_MS = 24 * 3_600_000;
/** A case has one result for each call, so the guard must not repeat a look by itself. */
const CONFIG = { watchPolls: false };
const linesOf = (file) => readFileSync(new URL(file, CASES), 'utf8').trim().split(/\r?\n/);
const verdicts = new Map(linesOf('verdicts.txt').map((line) => line.split(' ')));

/** Plays one call, and gives its letter: `R`efused, `h`inted, or `.`. */
async function play(host, agent, { tool, args, result, nested = [], gapMs = 0, takesMs = 0, step }, parent) {
  await sleep(gapMs);
  let hasRun = false;
  let isRefusedWithin = false;
  async function body(exec) {
    hasRun = true;
    for (const inner of nested) {
      isRefusedWithin = (await play(host, agent, inner, exec)) === 'R';
      if (isRefusedWithin) throw new Error('code run failed (exception): ToolCallError');
    }
    await sleep(takesMs);
    if (result.startsWith('Error: ')) throw new Error(result.slice('Error: '.length));
    return result;
  }
  host.jobs.output = body;
  const { text } = await host.call(agent, tool, args, { body, parent, step });
  if (!hasRun || isRefusedWithin) return 'R';
  return text.includes('[wait-guard]') ? 'h' : '.';
}

/** Gives the letters up to the first refusal, with `u` for a message from the person. */
async function lettersOf(host, { kind, calls }) {
  const agent = host.agent(kind === 'subagent' ? { origin: 'subagent' } : {});
  let letters = '';
  for (const call of calls) {
    if (call.user) {
      const message = host.message();
      host.emit('agent/inbox/inserted', { agent, message });
      agent.log('user/message', message);
    }
    letters += call.user ? 'u' : await play(host, agent, call);
    if (letters.endsWith('R')) break;
  }
  host.dispose(agent);
  return letters;
}

const asHeadless = (host) => host.runtimes.push({ name: 'headless-runner', fibers: [{}] });

for (const generation of ['rc.8', 'late 0.2']) {
  for (const file of readdirSync(CASES).filter((name) => name.endsWith('.jsonl'))) {
    it(`${file} gets the same verdicts through the adapter on ${generation}`, async (t) => {
      const runUntil = virtualTime(t);
      const [attended, headless] = [hostFor(t, generation, CONFIG), hostFor(t, generation, CONFIG, asHeadless)];
      const [found, expected] = [{}, {}];
      for (const one of linesOf(file).map((line) => JSON.parse(line))) {
        expected[one.id] = verdicts.get(one.id);
        const playing = lettersOf(one.kind === 'headless' ? headless : attended, one);
        void playing.then((letters) => (found[one.id] = letters));
        await runUntil(() => one.id in found, DAY_MS);
      }
      assert.deepEqual(found, expected);
    });
  }
}
