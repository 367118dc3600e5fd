// Plays one planned session to its end, with the guard or on the bare host.

import { reportAtExit } from '../../../host/actions/report.js';
import { loadAddon } from '../../../host/addon.js';
import { virtualTime } from './time.js';
import { World } from './world.js';

const LIMIT_MS = 12 * 3_600_000;

/** What the checks need of a session that is over. */
function outcomeOf(world, report, stderr) {
  const { transcript, inputChars, questions, abortedCommands, isAtRest, root, began } = world;
  const { effects, overtakes, lineCounts } = world.commands;
  const { earlierAnswers = [], abandonedJobs = [] } = report ? JSON.parse(report.text).waitGuard : {};
  const isKept = ({ agent, note }) => agent.delivered.includes(note) || agent.inbox.nextStep.includes(note);
  return {
    transcript,
    inputChars,
    questions,
    abortedCommands,
    isAtRest,
    effects,
    overtakes,
    lineCounts,
    began,
    earlierAnswers,
    abandonedJobs,
    stderr,
    // News that a model has not yet read comes again in its next step.
    news: [...new Set(transcript.flatMap(({ news }) => news))],
    requests: transcript.filter((step) => 'section' in step).length,
    said: transcript.filter(({ model, logged }) => model === root.model.name && logged?.text).map((one) => one.logged),
    // A command that was moved is as old as its call.
    jobs: world.jobs.map((job) => ({ ...job, startedAt: job.calledAt ?? job.startedAt })),
    exit: world.exit && { ...world.exit, hostsCode: world.exit.code, code: world.exit.code || (report?.exitCode ?? 0) },
    lostNotes: world.notes.filter((one) => !isKept(one)).length,
    // A notice that is left in the inbox has not woken its agent.
    hasDroppedWork: world.hasDroppedWork || root.model.isUnfinished || (!world.exit && root.inbox.nextStep.length > 0),
  };
}

/** Gives `play(plan, {config, isMadeToFinish})`, which leaves the guard out if there is no config. */
export function player(test) {
  const run = virtualTime(test);
  const { prototype } = loadAddon().Guard;
  const [{ handle }, { error }] = [prototype, console];
  let report;
  // The adapter prints the run report only when the process exits, so it is taken from the core's reply.
  prototype.handle = function (...args) {
    const reply = handle.apply(this, args);
    if (reply.includes('"do":"report"')) report = JSON.parse(reply).findLast((one) => one.do === 'report');
    return reply;
  };
  test.after(() => ((prototype.handle = handle), reportAtExit({ text: '', exitCode: 0 })));

  return async (plan, { config, isMadeToFinish } = {}) => {
    const [world, stderr] = [new World(plan, { isMadeToFinish }), []];
    report = undefined;
    console.error = (line) => stderr.push(line);
    try {
      if (!plan.guardLoadsFirst) world.addOtherPlugins();
      if (config) world.host.load({ runReport: 'json', ...config });
      if (plan.guardLoadsFirst) world.addOtherPlugins();
      world.start();
      await run(() => world.exit, LIMIT_MS);
      return outcomeOf(world, report?.text ? report : undefined, stderr);
    } finally {
      world.exit ??= {};
      world.host.shutDown();
      console.error = error;
    }
  };
}

/**
 * Plays a plan on both sides. The bare host drops some agents in the middle of their work. The price of that work is
 * what the same host takes for it when they go on, which is the `baseline`.
 */
export async function playBothSides(play, plan) {
  const [bare, guarded] = [await play(plan), await play(plan, { config: plan.config ?? {} })];
  return { plan, bare, guarded, baseline: bare.hasDroppedWork ? await play(plan, { isMadeToFinish: true }) : bare };
}
