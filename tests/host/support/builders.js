// Models that start a job and want its result. They differ in how they wait, and react to what they read.

import { background, call, readJob, say, together, waitOnJob } from './model.js';

export const BUILT = 'The build passed.';
export const HANGS = 'The build hangs.';

/** What has come since the model's last reply. */
function unread(script) {
  const [before, now] = [script.requests.at(-2)?.texts ?? [], script.texts];
  return now.slice(before.length).join('\n');
}

const WAYS = {
  /** Waits as the prompt asks, and ends its turn when it is told to, as for a message that is queued. */
  waits: (script, timeoutMs) =>
    /end the turn/i.test(unread(script)) ? say('It is still running.') : waitOnJob(timeoutMs)(script),
  insists: (script, timeoutMs) => waitOnJob(timeoutMs)(script),
  'ends its turn': () => say('Waiting for the build.'),
  /** Ignores all advice. */
  polls: readJob(),
};

export const WAYS_OF_WAITING = Object.keys(WAYS);

/** The command must print `opened` at its end, as a latch does. With `rounds`, the model works under a goal. */
export function builder(way, command, { rounds, timeoutMs = 115_000 } = {}) {
  const opening = [
    ...(rounds ? [call('create_goal', { objective: 'Build it.', max_goal_rounds: rounds })] : []),
    background(command),
  ];
  return (script, n) => {
    const all = script.texts.join('\n');
    if (n < opening.length) return opening[n];
    if (!/^opened$/m.test(all))
      return /background job \S+ .*finished/.test(all) ? readJob()(script) : WAYS[way](script, timeoutMs);
    if (!rounds || all.includes('"phase":"complete"')) return say(BUILT);
    const [, id, revision] = /"id":"(goal[^"]*)","revision":(\d+)/.exec(all);
    return call('update_goal', { goal_id: id, revision: Number(revision), action: 'complete' });
  };
}

/** Starts all its commands in one request, and waits on them in another. Each must print `opened` at its end. */
export function shardRunner(commands, { timeoutMs = 115_000 } = {}) {
  return ({ texts }, n) => {
    if (n === 0) return together(...commands.map((command) => background(command)));
    const all = texts.join('\n');
    if (all.match(/^opened$/gm)?.length === commands.length) return say(BUILT);
    const wait = ([, job_id]) => call('job_output', { job_id, wait: true, timeout_ms: timeoutMs });
    return together(...[...all.matchAll(/started background job (\S+)/g)].map(wait));
  };
}

/** Waits on a job that hangs, and gives it up as soon as it is told that the job is still running. */
export function hangWatcher(command, timeoutMs) {
  return (script, n) => {
    if (n === 0) return background(command);
    return /^\[status: running/m.test(unread(script)) ? say(HANGS) : waitOnJob(timeoutMs)(script);
  };
}

/** Plays a model until it has given this answer. */
export async function playUntil(host, model, answer = BUILT) {
  const session = await host.begin(model);
  return session.until(({ answers, status }) => status === 'idle' && answers.includes(answer));
}

/** The phase of a session's goal. */
export const goalPhase = (session) => session.events.findLast(({ type }) => type === 'goal/change')?.data.goal?.phase;
