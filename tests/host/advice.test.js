// What a refusal says must be safe to say, and possible to follow.

import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { it } from 'node:test';

import { isHost02 } from '../../scripts/workbench.js';
import { hostFor } from './support/host.js';
import { background, bash, program, times } from './support/model.js';
import { borrowHost } from './support/pool.js';

it('quotes a result only as the model was shown it, without direction overrides', async (t) => {
  const host = await borrowHost(t);
  await host.evaluate((ctx) => {
    const censor = async (_exec, result, next) => {
      const decision = await next();
      const text = (decision.content ?? result.content).map((block) => block.text).join('');
      if (text.includes('blocked-secret')) return { kind: 'block', feedback: [{ type: 'text', text: 'Withheld.' }] };
      return { kind: 'accept', content: [{ type: 'text', text: text.replace('redacted-secret', '***') }] };
    };
    ctx.on('tools/post-execute', censor, { prepend: true });
  });
  const files = {
    redacted: 'key=redacted-secret',
    blocked: 'blocked-secret',
    nested: 'nested-secret',
    reversed: 'a\u202eb',
  };
  const quotes = {};
  for (const [name, text] of Object.entries(files)) {
    writeFileSync(join(host.cwd, `${name}.log`), text);
    const command = `tail ${name}.log`;
    const hiding = program(`await tools.bash({ command: '${command}', description: 'run' }); return 'checked'`);
    const session = await host.play(times(4, name === 'nested' ? hiding : bash(command)));
    quotes[name] = /Already known: "(.*)"/.exec(session.refusals[0].text)?.[1];
    assert.doesNotMatch(session.script.texts.join('\n'), /-secret/);
  }
  assert.deepEqual(quotes, { redacted: 'key=***', blocked: 'Withheld.', nested: 'checked', reversed: 'a b' });
});

it('advises a wait that fits in a program, and the host runs it as written', async (t) => {
  const host = await borrowHost(t, { config: { noticeWakes: 'never' } });
  const job = host.latch();
  const poll = ({ lastJob }) => program(`return (await tools.job_output({ job_id: '${lastJob}' })).text`);
  const follow = ({ texts }) => {
    const advice = /job_output \{(job_id.*?)\}.*\(up to (\d+)\)(?:, in a run_code call with timeoutMs: (\d+))?/;
    const [, fields, longestMs, timeoutMs] = advice.exec(texts.at(-1));
    assert.deepEqual([longestMs, timeoutMs], ['590000', isHost02 ? '600000' : undefined]);
    const args = `{${fields}, timeout_ms: ${longestMs}}`;
    const step = program(`return (await tools.job_output(${args})).text`);
    if (timeoutMs) step.calls[0].args.timeoutMs = Number(timeoutMs);
    return (job.open(), step);
  };
  const session = await host.play([background(job.command), ...times(4, poll), follow]);
  assert.match(session.results.at(-1).text, /opened/);
});

it('names no job for the log of a process that was started with nohup', async (t) => {
  const host = await borrowHost(t);
  const steps = [
    background(host.latch().command),
    bash('nohup true > detached.log 2>&1 &'),
    ...times(4, bash('tail detached.log')),
  ];
  const { text } = (await host.play(steps)).refusals[0];
  assert.match(text, /a process started with nohup or & sends no notice/);
  assert.doesNotMatch(text, /job bash-/);
});

it('tells an agent without job tools of neither jobs nor a timeout that it cannot set', async (t) => {
  const host = await (await hostFor(t, { profile: 'web' })).boot(['--no-open', '--port', '0']);
  host.preset = 'minimal';
  const { text } = (await host.play(times(4, bash('tail missing.log')))).refusals[0];
  assert.match(text, /Make one long wait: a single command that blocks until it changes\.$/);
  assert.doesNotMatch(text, /background|job_/);
});
