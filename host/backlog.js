// Hands the core a run of first-time calls together. Each crossing alone finds its caches cold, at ten times the cost.
//
// Once the core has let a call of a plain tool through as a first-time one, it says the same of that tool's next
// new call in the step or program, unless another event comes between. So it can hear of those calls later.

import { performance } from 'node:perf_hooks';

import { sketch } from './arguments.js';

/** @import { Action, Agent, Call } from './types.js' */
/** @import { Mount } from './mount.js' */

/**
 * @typedef {object} Run
 * @property {Agent} agent
 * @property {Call} first
 * @property {readonly Action[]} actions what the core said of that call
 * @property {{call: Call, now: number}[]} untold
 */

const MAX_UNTOLD = 64;
/** At least this many of an agent's calls are remembered, which is twice what the core keeps. */
const REMEMBERED_CALLS = 512;
/** A model can make up names. */
const MAX_TOOLS = 1024;

/** @type {(one: Call, other: Call) => boolean} */
const isSibling = (one, other) => one.tool === other.tool && one.step === other.step && one.program === other.program;

export class Backlog {
  /** @type {Run | undefined} */
  #run;
  /** @type {Map<string, string[] | null>} */
  #incidentalArguments = new Map();
  /** @type {WeakMap<Agent, {recent: Set<number>, older: Set<number>}>} */
  #sketches;
  #mount;

  /** @param {Mount} mount */
  constructor(mount) {
    this.#mount = mount;
    this.#sketches = mount.agents.table();
  }

  /**
   * What the core says of a call, or is certain to say.
   * @param {Agent} agent
   * @param {Call} call
   */
  judge(agent, call) {
    const run = this.#run;
    const isNew = this.#isNewAndPlain(agent, call);
    if (isNew && run?.agent === agent && isSibling(run.first, call) && run.untold.length < MAX_UNTOLD) {
      run.untold.push({ call, now: performance.now() });
      return run.actions;
    }
    const actions = this.#mount.send(agent.id, { call });
    if (isNew && actions.length === 1 && actions[0].do === 'watch' && actions[0].ifError) {
      this.#run = { agent, first: call, actions, untold: [] };
    }
    return actions;
  }

  /** Must come before any other event, so that the core hears of everything in order. */
  flush() {
    const run = this.#run;
    if (!run) return;
    this.#run = undefined;
    this.#mount.attempt('judging calls', () => {
      for (const { call, now } of run.untold) this.#mount.send(run.agent.id, { call }, now);
    });
  }

  /**
   * It may take a new call for an old one, which only costs a crossing.
   * @param {Agent} agent
   * @param {Call} call
   */
  #isNewAndPlain(agent, { tool, arguments: given }) {
    const incidental = this.#incidentalArgumentsOf(tool);
    if (!incidental || typeof given !== 'object' || given === null) return false;
    let known = this.#sketches.get(agent);
    if (!known || known.recent.size === REMEMBERED_CALLS) {
      this.#sketches.set(agent, (known = { recent: new Set(), older: known?.recent ?? new Set() }));
    }
    const [mark, before] = [sketch(given, incidental), known.recent.size];
    return known.recent.add(mark).size > before && !known.older.has(mark);
  }

  /** @param {string} tool */
  #incidentalArgumentsOf(tool) {
    let names = this.#incidentalArguments.get(tool);
    if (names === undefined) {
      if (this.#incidentalArguments.size === MAX_TOOLS) this.#incidentalArguments.clear();
      this.#incidentalArguments.set(tool, (names = this.#mount.guard.incidentalArguments(tool)));
    }
    return names;
  }
}
