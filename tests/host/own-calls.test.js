// The calls that the guard makes by itself, when it repeats a poll.

import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, it } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';

import { bash, times } from './support/model.js';
import { sharedHost } from './support/pool.js';

describe('a repeat', { concurrency: true }, () => {
  const host = sharedHost({ config: { pacedPollMs: 100 } });
  async function polling(count, meddle) {
    writeFileSync(join(host().cwd, 'state.log'), 'pending');
    const session = await host().create(times(count, bash('sleep 0.1; tail state.log')));
    await host().evaluate(meddle, session.id);
    await session.followup(session.script.prompt);
    return Object.assign(session, { seen: () => host().evaluate((_ctx, id) => globalThis[id], session.id) });
  }

  it('is not aborted when the person writes, since that would reset a persistent shell', async () => {
    const session = await polling(2, (ctx, id) =>
      ctx.on('tools/execute', async (exec, next) => {
        if (exec.agent?.id !== id || exec.callId.startsWith('call-')) return next();
        globalThis[id] = 'running';
        await new Promise((resolve) => ctx.on('agent/inbox/inserted', ({ agent }) => agent.id === id && resolve()));
        const result = await next();
        globalThis[id] = exec.signal.aborted ? 'aborted' : 'finished';
        return result;
      }),
    );
    await session.until(async () => (await session.seen()) || sleep(100, false));
    await session.steer('Leave it.');
    assert.match((await session.ended()).results[1].text, /^pending/);
    assert.equal(await session.seen(), 'finished');
  });

  it('is tried only once where the host denies it, and the model polls as on the bare host', async () => {
    const session = await polling(5, (ctx, id) =>
      ctx.on('tools/pre-execute', async (exec, next) => {
        if (exec.agent?.id !== id || exec.callId.startsWith('call-')) return next();
        globalThis[id] = (globalThis[id] ?? 0) + 1;
        return { kind: 'deny', reason: 'No.' };
      }),
    );
    const texts = (await session.ended()).results.map(({ text }) => text);
    assert.deepEqual([texts, await session.seen()], [times(5, 'pending'), 1]);
  });
});
