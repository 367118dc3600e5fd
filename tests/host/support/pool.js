// Lends booted hosts to the tests of one batch of files in turn, since a boot costs more than most tests.

import { after, before } from 'node:test';

import { Host } from './host.js';

/** The hosts that no test is using, each with the options that only a boot can change. */
const idle = [];
/** Each takes a few hundred megabytes. */
const MAX_IDLE = 3;
after(() => Promise.all(idle.map(({ host }) => host.close())));

async function take({ config, ...fixed } = {}) {
  const key = JSON.stringify(fixed);
  // YAML text has to be read from the file.
  const index = typeof config === 'string' ? -1 : idle.findIndex((entry) => entry.key === key);
  if (index < 0) return { key, host: await Host.start({ config, ...fixed }) };
  const [{ host }] = idle.splice(index, 1);
  host.clear();
  if (fixed.plugin !== false) await host.rpc('remount', 'wait-guard', config ?? null);
  return { key, host };
}

async function giveBack({ key, host }) {
  if (host.isAltered || !host.child.connected) return host.close();
  await host.rpc('disposeAll');
  idle.push({ key, host });
  if (idle.length > MAX_IDLE) await idle.shift().host.close();
}

/**
 * A booted host for one test, with no live session, an empty project folder and a newly mounted plugin. It takes the options of
 * `Host.prepare`, and is lent again unless it `isAltered`.
 */
export async function borrowHost(test, options) {
  const loan = await take(options);
  test.after(() => giveBack(loan));
  return loan.host;
}

/** The same, for all the tests of the enclosing suite together. */
export function sharedHost(options) {
  let loan;
  before(async () => (loan = await take(options)));
  after(() => loan && giveBack(loan));
  return () => loan.host;
}
