// Prints what happens in one plan on the bare host and with the guard, and the faults that the checks find.
//
//   node tests/adapter/simulated/show.js jobs:17 | blocking:17 | 'NAME OF A STORED PLAN' | 'JSON' [--shrink]
//
// `--shrink` first takes out of the plan all that its first fault does not need.

import { parseArgs } from 'node:util';

import { faultsOf, kindOf } from './faults.js';
import { SEEDED, storedPlans } from './plans.js';
import { playBothSides, player } from './play.js';

const MAX_CHARS = 220;
const NEEDED_KEYS = ['generation', 'kind', 'root', 'models', 'commands', 'way', 'id', 'how', 'at', 'atMs'];

function planCalled(name) {
  const [, kind, seed] = /^(jobs|blocking):(\d+)$/.exec(name) ?? [];
  if (kind) return SEEDED[kind](Number(seed));
  return name.startsWith('{') ? JSON.parse(name) : storedPlans().find((plan) => plan.name === name);
}

/** Each copy of a JSON value that lacks one of its parts. */
function* withOneLess(value) {
  if (typeof value !== 'object') return;
  for (const [key, part] of Object.entries(value)) {
    const { [key]: _, ...others } = value;
    if (Array.isArray(value)) yield value.toSpliced(Number(key), 1);
    else if (!NEEDED_KEYS.includes(key) && key !== 'ms') yield others;
    if (!Array.isArray(value)) for (const less of withOneLess(part)) yield { ...value, [key]: less };
  }
}

/** Whether a plan has each agent and command that it names. */
function isWhole({ root, models, commands, outsideMs, compactsEvery }) {
  const hasItsParts = ({ children = [], awaited = [], left = [], foreground = [], poll, rereads }) =>
    children.every((child) => models[child]) &&
    [...awaited, ...left, ...foreground].every((command) => commands[command]) &&
    (!poll || outsideMs !== undefined) &&
    (!rereads || compactsEvery);
  return models[root] && Object.values(models).every(hasItsParts);
}

async function shrunk(play, plan, kind) {
  for (const less of withOneLess(plan)) {
    if (
      isWhole(less) &&
      faultsOf(await playBothSides(play, less))
        .map(kindOf)
        .includes(kind)
    )
      return shrunk(play, less, kind);
  }
  return plan;
}

function print(title, { transcript, requests, exit }) {
  const brief = (text) => JSON.stringify(text.length > MAX_CHARS ? `${text.slice(0, MAX_CHARS)}…` : text);
  const named = ({ tool, args }) => `${tool} ${Object.values(args).join(' ')}`;
  console.log(`\n${title}: ${requests} requests${exit ? `, exit code ${exit.code} at ${exit.atMs / 1000} s` : ''}`);
  for (const { atMs, model, news, section, reply, failure, logged } of transcript) {
    console.log(`${String(atMs / 1000).padStart(9)} s  ${model}`);
    for (const { source = 'result', text } of news) console.log(`${' '.repeat(13)}< ${source}: ${brief(text)}`);
    const said = reply?.calls?.map(named).join(' | ') ?? (reply ? brief(reply.text) : (failure ?? 'stopped'));
    const isDropped = logged && !logged.text && logged.calls.length === 0 && logged.end !== failure;
    console.log(
      `${' '.repeat(13)}> ${section === undefined ? 'no request' : said}${isDropped ? ' (nothing is logged)' : ''}`,
    );
  }
}

const { values, positionals } = parseArgs({ allowPositionals: true, options: { shrink: { type: 'boolean' } } });
const play = player({ after() {} });
let plan = planCalled(positionals[0] ?? '');
if (!plan) throw new Error(`No plan is called "${positionals[0]}". The head of this file says how to name one.`);
const [fault] = faultsOf(await playBothSides(play, plan));
if (values.shrink && fault) plan = await shrunk(play, JSON.parse(JSON.stringify(plan)), kindOf(fault));
const runs = await playBothSides(play, plan);
print('Bare host', runs.bare);
if (runs.baseline !== runs.bare) print('Bare host, made to finish', runs.baseline);
print('With the guard', runs.guarded);
console.log(`\n${JSON.stringify(plan)}\n${faultsOf(runs).join('\n') || 'No fault.'}`);
// The guard would print its report of a headless run, and set the exit code.
process.removeAllListeners('exit');
