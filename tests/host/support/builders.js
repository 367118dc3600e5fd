// Models that start one job and want its result. They differ in how they wait, and react to what they read.

import { background, call, readJob, say, waitOnJob } from './model.js';

export const BUILT = 'The build passed.';

/** What has come since the model's last reply. */
function unread(script) {
  const [before, now] = [script.requests.at(-2)?.texts ?? [], script.texts];
  return now.slice(before.length).join('\n');
}

const WAYS = {
  /** Takes the guard's advice. */
  waits: (script, timeoutMs) =>
    /end the turn/.test(unread(script)) ? say('It is still running.') : waitOnJob(timeoutMs)(script),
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

/** The phase of a session's goal. */
export const goalPhase = (session) => session.events.findLast(({ type }) => type === 'goal/change')?.data.goal?.phase;
