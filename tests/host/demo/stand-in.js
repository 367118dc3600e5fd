// A scripted model that does the tasks of the live demo, so that the demo can be tested without a provider.

import { background, bash, call, say } from '../support/model.js';
import { TASKS } from './tasks.js';

const SUBAGENTS_PROMPT = 'Run ./audit.sh and report what it prints.';
const CODE = /(?:FAILED test_|Finished build |Deployed release |passed, run |with the id |Ticket )[0-9a-f]{8}/;

/** Starts a script once, and waits for it if it has become a job. */
const runs = (start, first) => (heard) => {
  const job = /background job ([\w-]+)/.exec(heard)?.[1];
  if (!job) return heard.includes(first) ? say('It gave no result.') : start;
  return call('job_output', { job_id: job, wait: true, timeout_ms: 300_000 });
};

/** What it does for each task, in their order, until it has seen the task's code. */
const WAYS = [
  runs(bash('./test.sh', { timeoutMs: 300_000 }), 'Running 214'),
  runs(background('./build.sh'), 'Compiling'),
  runs(bash('./deploy.sh'), 'Uploading'),
  () => bash('while grep -q pending ci-status.txt; do sleep 0.1; done; cat ci-status.txt'),
  (heard) =>
    heard.includes('started subagent')
      ? say('The audit is running.')
      : call('subagent', { description: 'audit', prompt: SUBAGENTS_PROMPT, run_in_background: true }),
  (heard) => {
    if (heard.includes('read ticket.txt')) return bash('cat ticket.txt');
    return heard.match(/^The queue is empty/gm)?.length === 10 ? say('That was ten.') : bash('cat queue.txt');
  },
];

export function standIn({ texts }) {
  // The first text is the system prompt.
  const heard = texts.slice(1).join('\n');
  if (CODE.test(heard)) return say(CODE.exec(heard)[0]);
  const task = TASKS.findIndex(({ prompt }) => heard.includes(prompt));
  return task < 0 ? bash('./audit.sh') : WAYS[task](heard);
}
