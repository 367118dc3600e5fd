// What a person sees in the real web client.

import assert from 'node:assert/strict';
import { describe, it } from 'node:test';

import { IN_BROWSER, sharedWebClient } from './support/browser.js';
import { bash, say } from './support/model.js';

describe('the web client', IN_BROWSER, () => {
  const client = sharedWebClient();

  it('shows the answer to each typed prompt, in a session of its own', async () => {
    for (const answer of ['The first answer.', 'The second answer.']) {
      const session = await client().begin([bash('touch made'), say(answer)]);
      await client().sees(answer);
      await client().type('And now?');
      await session.ended(2);
      assert.equal(session.messagesFrom('user').length, 2);
    }
    await client().type('/wait-guard');
    await client().sees(/Mode: on/);
  });
});
