// Resumes the sessions that earlier releases wrote in this host. See tests/release/README.md.

import assert from 'node:assert/strict';
import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { it } from 'node:test';
import { zstdCompressSync } from 'node:zlib';

import { isHost02 } from '../../scripts/workbench.js';
import { pathIn } from '../release/releases.js';
import { hostFor } from './support/host.js';
import { background, say, waitOnJob } from './support/model.js';
import { borrowHost } from './support/pool.js';

/** The session to resume, which ends in observe mode, and what the guard told the model in it. */
const WRITTEN = {
  '0.1.0': {
    id: 'session-1',
    told: [/\[wait-guard\] Wait refused/, /still running: audit/, /this turn stops here/],
  },
  '0.2.0': {
    id: 'session-2',
    told: [/Check-in: job/, /moved to background job/, /This turn is over/, /\[wait-guard\] This turn was stopped/],
  },
};

/** Stores the logs as the host does: under their folder's name, with the header in a frame of its own. */
function restore(host, release) {
  const sessions = pathIn(release, 'sessions', isHost02 ? '0.2' : 'rc.8');
  const project = join(host.home, 'sessions', `--${host.cwd.replace(/^\//, '').replace(/[/\\:]+/g, '-')}--`);
  for (const id of readdirSync(sessions)) {
    const [name] = readdirSync(join(sessions, id));
    const log = readFileSync(join(sessions, id, name), 'utf8').replaceAll('"/project"', JSON.stringify(host.cwd));
    const headerEnd = log.indexOf('\n') + 1;
    const frames = [log.slice(0, headerEnd), log.slice(headerEnd)].map((text) => zstdCompressSync(text));
    mkdirSync(join(project, id), { recursive: true });
    writeFileSync(join(project, id, `${name}.zstd`), Buffer.concat(frames));
  }
}

for (const [release, { id, told }] of Object.entries(WRITTEN)) {
  it(`resumes a session of ${release} in its mode, with its messages, and guards it`, async (t) => {
    const host = await borrowHost(t);
    restore(host, release);
    await host.rpc('resume', id);
    const session = host.session(id);
    const observed = host.script([background('sleep 0.5; echo built'), waitOnJob(115_000), say('built')]);
    await session.followup(observed.prompt);
    await session.until(({ answers, status }) => answers.includes('built') && status === 'idle');
    assert.match(session.results[1].text, /built\n\[status: completed/, 'the log ends in observe mode');
    for (const old of told) assert.match(observed.requests[0].texts.join('\n'), old);

    await session.command('/wait-guard on');
    const guarded = host.script([background(host.latch().command), waitOnJob(115_000)]);
    await session.followup(guarded.prompt);
    await session.until(({ results, status }) => results.length === 4 && status === 'idle');
    assert.deepEqual([guarded.requests.length, host.stderr], [2, ''], 'the wait pauses the turn');
  });
}

it("resumes a session of 0.3.0 in the mode of its strip, with its messages and its card's values", async (t) => {
  const host = await hostFor(t, { profile: 'web' });
  cpSync(pathIn('0.3.0', 'home', isHost02 ? '0.2' : 'rc.8'), host.home, { recursive: true });
  restore(host, '0.3.0');
  await host.boot(['--no-open', '--port', '0']);
  await host.rpc('resume', 'session-4');
  const session = host.session('session-4');
  await session.showing(/^Mode: observe[^]*longWaits: "?hold[^]*checkInMs: 45000/);
  const script = host.script([say('Still here.')]);
  await session.followup(script.prompt);
  await session.until(({ answers, status }) => answers.includes('Still here.') && status === 'idle');
  for (const old of [/Wait refused/, /job_output has been called for you/, /repeated 4 time/, /This turn is over/])
    assert.match(script.texts.join('\n'), old);
  assert.doesNotMatch(host.stderr, /wait-guard/);
});
