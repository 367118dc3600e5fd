// What a person sees in the real web client.

import assert from 'node:assert/strict';
import { describe, it } from 'node:test';

import { IN_BROWSER, sharedWebClient } from './support/browser.js';
import { bash, say, times } from './support/model.js';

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
});
