// The scripted demo: the same scripted models in the real host, without the plugin and with it.

import { once } from 'node:events';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';

import { builder, HANGS, hangWatcher, playUntil, shardRunner } from '../support/builders.js';
import { Host } from '../support/host.js';
import { background, bash, delegate, program, say, times } from '../support/model.js';
import { comparison, seconds, thousands } from './table.js';

const JOB_SECONDS = 25;
const COMMAND_SECONDS = 30;
const HUNG_WAIT_SECONDS = 40;
const SHARDS = 8;
const CHAINED_JOBS = 6;
const HUNG_MINUTES = 75;
const POLL_ROUNDS = 25;

/** The usual estimate for English text and JSON. */
const BYTES_PER_TOKEN = 4;

/** Scenarios that would take too long in real time run this many times faster. */
const SPEED = 60;
const fast = (ms) => Math.round(ms / SPEED);
const MINUTE_MS = 60_000;

/** Every setting that is a time and bears on those scenarios, the host's own included, at that speed. */
const FAST_HOST = {
  // The stand-in for a CI service is on loopback.
  env: { no_proxy: '127.0.0.1' },
  config: {
    perCallMaxMs: fast(20_000),
    youngMs: fast(120_000),
    totalBudgetMs: fast(40_000),
    defaultWaitMs: fast(30_000),
    probeWindowMs: fast(120_000),
    pacedPollMs: fast(15_000),
    firstWaitMs: fast(60_000),
    checkInMs: fast(60_000),
  },
  rows: [{ id: 'tool-jobs', config: { waitTimeoutMs: fast(30_000), maxWaitTimeoutMs: fast(600_000) } }],
};

const NOTES = `Input tokens are the bytes that the model was sent, divided by ${BYTES_PER_TOKEN}. A provider may have many of them cached.
* Played ${SPEED} times as fast, with the times in the settings shortened to match. Other rows have the default settings.`;

export const inputTokens = (requests) => requests.reduce((sum, { bytes }) => sum + bytes, 0) / BYTES_PER_TOKEN;

/** What these scripted models were sent. */
function cost(...scripts) {
  const requests = scripts.flatMap((script) => script.requests);
  return { 'requests, input tokens': `${requests.length}, ${thousands(inputTokens(requests)).padStart(4)}` };
}

function blocked({ results }) {
  const waits = results.filter(({ tool }) => tool === 'job_output');
  return { 'time blocked': seconds(waits.reduce((sum, { ms }) => sum + ms, 0)) };
}

const job = (runSeconds) => `sleep ${runSeconds}; echo opened`;

/** Plays a model until it has reported its job's result. It reads the job only if it has not been given the output. */
const build = (host, way, command, options) => playUntil(host, builder(way, command, options));

/** Runs `play` on a headless host of its own. */
async function headless(plugin, play) {
  const host = await Host.prepare({ profile: 'headless', plugin });
  try {
    return await play(host);
  } finally {
    await host.close();
  }
}

/** A stand-in for a CI service on loopback, whose answer changes at the last round. */
async function startChecks() {
  const checks = { looks: 0 };
  const server = createServer((_request, response) =>
    response.end(++checks.looks < POLL_ROUNDS ? 'pending\n' : 'merged\n'),
  );
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return Object.assign(checks, { url: `http://127.0.0.1:${server.address().port}/checks/status` });
}

/** Each gives its measures. These mostly wait, so they run side by side. */
const TIMED = {
  async [`Runs a ${COMMAND_SECONDS} s command`]({ host }) {
    const session = await host.begin([bash(`touch begun; sleep ${COMMAND_SECONDS}`), say('It is running.')]);
    await session.until(() => host.has('begun'));
    await sleep(5000);
    const wroteAt = performance.now();
    await session.steer('How is it going?');
    await session.until(({ requests }) => requests.length > 1);
    return { 'you are heard in': seconds(session.requests[1].at - wroteAt) };
  },

  async [`Ends its turn for a ${JOB_SECONDS} s job`]({ host }) {
    return cost((await build(host, 'ends its turn', job(JOB_SECONDS))).script);
  },

  async 'Makes one long wait for it'({ host }) {
    const session = await build(host, 'waits', job(JOB_SECONDS));
    return { ...cost(session.script), ...blocked(session) };
  },

  async 'Waits 1 s at a time for it'({ host }) {
    return cost((await build(host, 'waits', job(JOB_SECONDS), { timeoutMs: 1000 })).script);
  },

  'Does the same in a headless run': ({ plugin }) =>
    headless(plugin, async (host) => {
      const script = host.script(builder('waits', job(JOB_SECONDS), { timeoutMs: 1000 }));
      await host.runHeadless(script);
      return cost(script);
    }),

  async [`Waits on ${SHARDS} shards in one request`]({ host }) {
    const shards = times(SHARDS).map((_, shard) => job(JOB_SECONDS + shard));
    return cost((await playUntil(host, shardRunner(shards))).script);
  },

  async 'Makes one long wait under a goal'({ host }) {
    const session = await build(host, 'waits', job(JOB_SECONDS), { rounds: 30 });
    return { ...cost(session.script), ...blocked(session) };
  },

  async [`Waits 2 min at a time on a goal's ${HUNG_MINUTES} min job*`]({ fastHost }) {
    const hungTests = job(fast(HUNG_MINUTES * MINUTE_MS) / 1000);
    return cost((await build(fastHost, 'waits', hungTests, { rounds: 256, timeoutMs: fast(2 * MINUTE_MS) })).script);
  },

  async [`Waits ${HUNG_WAIT_SECONDS} s on a job that hangs`]({ host }) {
    const session = await playUntil(host, hangWatcher(host.latch().command, HUNG_WAIT_SECONDS * 1000), HANGS);
    const noticedMs = session.requests.at(-1).at - session.requests[1].at;
    return { ...cost(session.script), ...blocked(session), 'notices it after': seconds(noticedMs) };
  },

  async [`Polls CI every 30 s, ${POLL_ROUNDS} times*`]({ fastHost }) {
    const checks = await startChecks();
    const look = bash(`sleep ${fast(30_000) / 1000}; curl -s ${checks.url}`);
    const session = await fastHost.play(({ texts }) =>
      texts.some((text) => /^merged$/m.test(text)) ? say('It is merged.') : look,
    );
    return {
      ...cost(session.script),
      'sees the merge at look': session.answers.includes('It is merged.') ? checks.looks : 'never',
    };
  },
};

/** These keep the host busy, which would distort the times. */
const COUNTED = {
  async 'Reads a log 47 times without a pause'({ host }) {
    const writer = background(`echo compiling > build.log; ${host.latch().command}`);
    return cost((await host.play([writer, ...times(47, bash('tail -n 3 build.log'))])).script);
  },

  async 'Runs 38 empty programs'({ host }) {
    return cost((await host.play(times(38, program('console.log("ok")')))).script);
  },

  'Answers early in a headless run': ({ plugin }) =>
    headless(plugin, async (host) => {
      const child = host.script([bash('sleep 3; touch audit.md'), say('No findings.')]);
      const script = host.script([delegate(child), say('The audit is running.'), say('The audit found nothing.')]);
      await host.runHeadless(script);
      return { ...cost(script, child), "subagent's work": host.has('audit.md') ? 'kept' : 'lost' };
    }),

  async [`Chains ${CHAINED_JOBS} jobs`]({ host }) {
    const latches = times(CHAINED_JOBS).map(() => host.latch());
    const session = await host.play(latches.flatMap(({ command }) => [background(command), say('Started.')]));
    for (const [done, latch] of latches.entries()) {
      latch.open();
      const isStalled = async () => (await session.state()).inbox.length > 0 && sleep(1000, true);
      await session.until(async ({ turnEnds }) => turnEnds.length > done + 1 || isStalled());
      if (session.turnEnds.length <= done + 1) break;
    }
    return { 'jobs that woke it': session.messagesFrom('tool-jobs').length };
  },
};

async function playAll(plugin) {
  const [host, fastHost] = await Promise.all([Host.start({ plugin }), Host.start({ plugin, ...FAST_HOST })]);
  const measure = async ([name, play]) => [name, await play({ host, fastHost, plugin })];
  try {
    const measured = await Promise.all(Object.entries(TIMED).map(measure));
    for (const scenario of Object.entries(COUNTED)) measured.push(await measure(scenario));
    return Object.fromEntries(measured);
  } finally {
    await Promise.all([host.close(), fastHost.close()]);
  }
}

export async function scriptedReport() {
  const [without, guarded] = await Promise.all([playAll(false), playAll(true)]);
  return `${comparison('A model that', without, guarded)}\n\n${NOTES}`;
}
