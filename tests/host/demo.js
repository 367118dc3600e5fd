// Plays the same scripted model in the real host, without the plugin and with it.

import { setTimeout as sleep } from 'node:timers/promises';

import { installPlugin } from '../../scripts/workbench.js';
import { builder, BUILT } from './support/builders.js';
import { Host } from './support/host.js';
import { background, bash, delegate, program, readJob, say, times, waitOnJob } from './support/model.js';

const JOB_SECONDS = 20;
const CHAINED_JOBS = 6;
const COMMAND_SECONDS = 30;
const BUILD_SECONDS = 12;
const HUNG_WAIT_SECONDS = 25;

const seconds = (ms) => `${(ms / 1000).toFixed(1)} s`;
const timeIn = (results) => seconds(results.reduce((sum, { ms }) => sum + ms, 0));

/** Each gives its rows of the table. These mostly wait, so they run side by side. */
const TIMED = {
  async [`Waits on a ${JOB_SECONDS} s job`](host) {
    const model = (script, n) => {
      const last = script.texts.at(-1);
      if (n === 0) return background(`sleep ${JOB_SECONDS}; echo built`);
      if (last.includes('end the turn')) return say('It is still running.');
      if (last.startsWith('background job')) return readJob()(script);
      return last.includes('built') ? say('It is built.') : waitOnJob(115_000)(script);
    };
    const session = await host.begin(model);
    await session.until(
      ({ results, status }) => status === 'idle' && results.some(({ text }) => text.includes('built')),
    );
    const waits = session.results.filter(({ tool }) => tool === 'job_output');
    return { 'time blocked': timeIn(waits), 'model requests': session.requests.length };
  },

  async [`Runs a ${COMMAND_SECONDS} s command`](host) {
    const session = await host.begin([bash(`touch begun; sleep ${COMMAND_SECONDS}`), say('It is running.')]);
    await session.until(() => host.has('begun'));
    await sleep(5000);
    const wroteAt = performance.now();
    await session.steer('How is it going?');
    await session.until(({ requests }) => requests.length > 1);
    return { 'you are heard in': seconds(session.requests[1].at - wroteAt) };
  },

  async 'Waits 1 s at a time, headless'(_host, plugin) {
    const host = await Host.prepare({ profile: 'headless', plugin });
    const script = host.script(builder('waits', `sleep ${JOB_SECONDS}; echo opened`, { timeoutMs: 1000 }));
    await host.runHeadless(script);
    await host.close();
    return { 'model requests': script.requests.length };
  },

  async 'Waits on a build under a goal'(host) {
    const session = await host.begin(builder('waits', `sleep ${BUILD_SECONDS}; echo opened`, { rounds: 30 }));
    await session.until(({ answers, status }) => status === 'idle' && answers.includes(BUILT));
    return {
      'time blocked': timeIn(session.results.filter(({ tool }) => tool === 'job_output')),
      'model requests': session.requests.length,
    };
  },

  async 'Waits on a job that hangs'(host) {
    const session = await host.begin([background(host.latch().command), waitOnJob(HUNG_WAIT_SECONDS * 1000)]);
    const looksAgain = ({ texts }) => /\[status: running\]|Check-in/.test(texts.slice(1).join('\n'));
    await session.until(({ requests }) => requests.some(looksAgain));
    const noticedMs = session.requests.find(looksAgain).at - session.requests[1].at;
    return { 'time blocked': timeIn(session.results.slice(1)), 'notices it after': seconds(noticedMs) };
  },
};

/** These keep the host busy, which would distort the times. */
const COUNTED = {
  async 'Polls a log 47 times'(host) {
    const job = background(`echo compiling > build.log; ${host.latch().command}`);
    const session = await host.play([job, ...times(47, bash('tail -n 3 build.log'))]);
    return { 'model requests': session.requests.length };
  },

  async 'Runs 38 empty programs'(host) {
    return { 'model requests': (await host.play(times(38, program('console.log("ok")')))).requests.length };
  },

  async 'Answers early, headless'(_host, plugin) {
    const host = await Host.prepare({ profile: 'headless', plugin });
    const child = host.script([bash('sleep 3; touch audit.md'), say('No findings.')]);
    const script = host.script([delegate(child), say('The audit is running.'), say('The audit found nothing.')]);
    await host.runHeadless(script);
    const rows = {
      "subagent's work": host.has('audit.md') ? 'kept' : 'lost',
      'model requests': script.requests.length,
    };
    await host.close();
    return rows;
  },

  async [`Chains ${CHAINED_JOBS} jobs`](host) {
    const jobs = times(CHAINED_JOBS).map(() => host.latch());
    const session = await host.play(jobs.flatMap(({ command }) => [background(command), say('Started.')]));
    for (const [done, job] of jobs.entries()) {
      job.open();
      const isStalled = async () => (await session.state()).inbox.length > 0 && sleep(1000, true);
      await session.until(async ({ turnEnds }) => turnEnds.length > done + 1 || isStalled());
      if (session.turnEnds.length <= done + 1) break;
    }
    return { 'results read': session.messagesFrom('tool-jobs').length };
  },
};

async function playAll(plugin) {
  const host = await Host.start({ plugin });
  const rowsOf = async ([name, play]) =>
    Object.entries(await play(host, plugin)).map(([measure, value], index) => [index ? '' : name, measure, `${value}`]);
  const rows = await Promise.all(Object.entries(TIMED).map(rowsOf));
  for (const scenario of Object.entries(COUNTED)) rows.push(await rowsOf(scenario));
  await host.close();
  return rows.flat();
}

installPlugin();
console.error('Playing the scenarios, which takes about a minute\n');
const [without, guarded] = await Promise.all([playAll(false), playAll(true)]);
const table = [
  ['A model that', 'Measure', 'Without', 'With'],
  ...without.map((row, index) => [...row, guarded[index][2]]),
];
for (const [name, measure, before, after] of table) {
  console.log(`${name.padEnd(31)}${measure.padEnd(18)}${before.padStart(8)}${after.padStart(8)}`);
}
