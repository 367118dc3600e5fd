// What a person sees in the real web client.

import assert from 'node:assert/strict';
import { join } from 'node:path';
import { describe, it } from 'node:test';

import { IN_BROWSER, sharedWebClient } from './support/browser.js';
import { background, bash, delegate, say, times, waitOnJob } from './support/model.js';

describe('the web client', IN_BROWSER, () => {
  const client = sharedWebClient({ config: { probeLimt: 2 } });
  const statesOf = (tool) =>
    client()
      .page.locator(`[data-variant=${tool}][data-state]`)
      .evaluateAll((rows) => rows.map((row) => row.dataset.state));

  it('draws a hinted failure and every refusal as failed, and ends a stopped turn with an answer', async () => {
    await client().begin([...times(6, bash('tail missing.log')), say('The log never came.')]);
    await client().sees('The log never came.');
    await client().sees(/Turn ended by the wait guard.*tail missing.log.* 6 times/);
    assert.deepEqual(await statesOf('bash'), times(6, 'error'));
    assert.ok(await client().page.getByRole('button', { name: 'Branch into a new conversation' }).isEnabled());
  });

  it('shows a refused wait, and the status that explains it', async () => {
    const { page, host } = client();
    await client().begin([background(host.latch().command), waitOnJob(115_000), say('The build is running.')]);
    await client().sees('The build is running.');
    const refusal = await client().sees(/Wait refused/);
    assert.equal(await refusal.evaluate((text) => text.closest('[data-state]').dataset.state), 'error');
    await client().type('/wait-guard status');
    await (await client().sees(/^Mode: on/)).click();
    const status = await page.locator('pre:visible').last().innerText();
    assert.match(status, /Problem in the settings: unknown config key "probeLimt"/);
    assert.match(status, /bash-\d+ \(until[^]*Totals: 1 refused[^]*Version: \d/);
    assert.ok(status.endsWith(join(host.profileFolder, 'cordis.patch.yml')), status);
  });

  it('says once what a long hold waits for, with no request, and hears the person meanwhile', async () => {
    const { page, host } = client();
    const work = host.latch();
    const child = host.script([bash(work.command), say('No findings.')]);
    const steps = [delegate(child, { label: 'audit' }), say('Started.'), say('Still auditing.'), say('All clear.')];
    const session = await client().begin(steps);
    await client().sees(/You can write at any time. Waiting for audit/);
    assert.equal(session.requests.length, 2);
    await client().type('How is it going?');
    await client().sees('Still auditing.');
    work.open();
    await client().sees('All clear.');
    assert.equal(await page.getByText(/Waiting for audit/).count(), 1);
  });

  it('hears the person during a command, which goes on as a job', async () => {
    const job = client().host.latch();
    const session = await client().begin([bash(`echo compiling; ${job.command}`), say('Not yet.'), say('Built.')]);
    await session.until(({ calls }) => calls.length === 1);
    await client().type('Is it done?', 'Control+Enter');
    await client().sees('Not yet.');
    await client().page.locator('[data-variant=bash]').click();
    await client().sees(/moved to background job bash-\d+/);
    await client().type('/wait-guard');
    await client().sees(/Commands moved to the background:\s+• bash-\d+ \(echo compiling.*still running/);
    job.open();
    await client().sees('Built.');
  });

  it("says in the command's description that a new session shows its answer only later", async () => {
    const { page, host } = client();
    await client().newSession();
    await page.locator('textarea:visible').last().fill('/wait');
    await client().sees(/in a new session, the answer appears after your first message/);
    await client().type('/wait-guard observe');
    await client().type(host.script([say('Hello.')]).prompt);
    await client().sees('Hello.');
    await client().sees(/only observes this session/);
  });

  it('carries the mode over to a branch', async () => {
    const { page } = client();
    await client().begin([say('A place to branch from.')]);
    await client().sees('A place to branch from.');
    await client().type('/wait-guard observe');
    await client().sees(/only observes this session/);
    await page.getByRole('button', { name: 'Branch into a new conversation' }).click();
    await page.getByRole('treeitem', { name: /\(1\)/, selected: true }).waitFor();
    await client().type('/wait-guard');
    await client().sees(/^Mode: observe/);
  });
});
