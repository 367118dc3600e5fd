// Resumes a session that 0.1.0 wrote in this host. See tests/release/README.md.

import assert from 'node:assert/strict';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { it } from 'node:test';
import { zstdCompressSync } from 'node:zlib';

import { isHost02, root } from '../../scripts/workbench.js';
import { hostFor } from './support/host.js';
import { background, say, waitOnJob } from './support/model.js';

const SESSIONS = join(root, 'tests', 'release', 'sessions', isHost02 ? '0.2' : 'rc.8');

/** Stores the logs as the host does: under their folder's name, with the header in a frame of its own. */
function restore(host) {
  const project = join(host.home, 'sessions', `--${host.cwd.replace(/^\//, '').replace(/[/\\:]+/g, '-')}--`);
  for (const id of readdirSync(SESSIONS)) {
    const [name] = readdirSync(join(SESSIONS, id));
    const log = readFileSync(join(SESSIONS, id, name), 'utf8').replaceAll('"/project"', JSON.stringify(host.cwd));
    const headerEnd = log.indexOf('\n') + 1;
    const frames = [log.slice(0, headerEnd), log.slice(headerEnd)].map((text) => zstdCompressSync(text));
    mkdirSync(join(project, id), { recursive: true });
    writeFileSync(join(project, id, `${name}.zstd`), Buffer.concat(frames));
  }
}

it('resumes a session of 0.1.0 in its mode, with its messages, and guards it', async (t) => {
  const host = await hostFor(t);
  restore(host);
  await host.boot();
  await host.rpc('resume', 'session-1');
  const session = host.session('session-1');
  const observed = host.script([background('sleep 0.5; echo built'), waitOnJob(115_000), say('built')]);
  await session.followup(observed.prompt);
  await session.ended();
  assert.match(session.results[1].text, /built\n\[status: completed/, 'the log ends in observe mode');
  for (const old of [/\[wait-guard\] Wait refused/, /still running: audit/, /this turn stops here/]) {
    assert.match(observed.requests[0].texts.join('\n'), old);
  }

  await session.command('/wait-guard on');
  await session.followup(host.script([background(host.latch().command), waitOnJob(115_000)]).prompt);
  await session.ended(2);
  assert.deepEqual([session.refusals.length, host.stderr], [1, '']);
});
