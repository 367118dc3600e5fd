// The web profile mounts the job tools inside each agent preset, where no patch row reaches them.

import assert from 'node:assert/strict';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { it } from 'node:test';

import { dshPackage, isHost02 } from '../../scripts/workbench.js';
import { hostFor } from './support/host.js';
import { background, bash, times, waitOnJob } from './support/model.js';

function addQuietPreset(host) {
  if (isHost02) {
    const tool = (id, config) => ({ id, name: `@deepseek-ai/dsh-${id}`, config });
    const config = { id: 'quiet', plugins: [tool('tool-bash'), tool('tool-jobs', { completionDelivery: 'quiet' })] };
    return host.rows.push({ insert: [tool('agent-preset', config)] });
  }
  const quiet = join(host.home, '.agent-presets', 'quiet');
  cpSync(join(dshPackage, 'config', 'agent-presets', 'standard'), quiet, { recursive: true });
  const rows = join(quiet, 'agent.cordis.yml');
  writeFileSync(
    rows,
    readFileSync(rows, 'utf8').replace(/dsh-tool-jobs'/, '$&\n  config: {completionDelivery: quiet}'),
  );
}

it('tells a quiet preset from a waking one in the same host, and ends a loop cleanly', async (t) => {
  const host = await hostFor(t, { profile: 'web' });
  addQuietPreset(host);
  await host.boot(['--no-open', '--port', '0']);

  host.preset = 'quiet';
  const unbudgeted = await host.play([background('sleep 1; echo built'), waitOnJob(115_000)]);
  assert.match(unbudgeted.results[1].text, /built\n\[status: completed/);

  host.preset = 'standard';
  const job = host.latch();
  const budgeted = await host.play([background(job.command), waitOnJob(115_000)]);
  assert.match(budgeted.results[1].text, /Wait refused/);
  assert.match(budgeted.script.texts[0], /it is held open/);
  job.open();
  await budgeted.ended(2);

  const looping = await host.play(times(47, bash('tail missing.log')));
  assert.deepEqual([looping.requests.length, looping.turnEnds], [7, ['completed']]);
  assert.equal(host.stderr, '');
});
