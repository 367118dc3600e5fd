// Passes decisions and alerts on to other plugins, to the file that `decisionLog` names and to `alertCommand`.
// No turn waits for any of them. The end of a headless run does, because Node exits only when they have finished.

import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:fs';
import { appendFile } from 'node:fs/promises';
import { homedir } from 'node:os';

import { toJson } from '../json.js';

/** @import { Named } from './index.js' */
/** @import { Mount } from '../mount.js' */

/** Appending keeps the lines of several hosts whole. Without O_NONBLOCK, a pipe that no one reads would hang. */
const APPEND = constants.O_WRONLY | constants.O_CREAT | constants.O_APPEND | (constants.O_NONBLOCK ?? 0);
/** The log quotes commands, which may hold secrets. */
const OWNER_ONLY = 0o600;
const IS_WINDOWS = process.platform === 'win32';

/** @param {string} path */
const expandHome = (path) => path.replace(/^~(?=[/\\])/, homedir);

/** Each write waits for the one before, which keeps the lines in order. */
let lastWrite = Promise.resolve();

/** @type {Set<string>} The settings that have failed, each with the value that it had. */
const failed = new Set();

/**
 * @param {Mount} mount
 * @param {Named<'publish'>} action
 */
export function publish(mount, { agent, isAlert, fields }) {
  const cwd = mount.agents.byId(agent)?.session.header.cwd ?? null;
  const record = Object.freeze({ time: new Date().toISOString(), session: agent, cwd, ...Object(fields) });
  const [line, { alertCommand, alertLimitMs, decisionLog }] = [`${toJson(record)}\n`, mount.setup];
  if (isAlert && alertCommand.length > 0) {
    run(alertCommand, line, alertLimitMs).catch(reportOnce('alertCommand', alertCommand));
  } else if (!isAlert && decisionLog) {
    const write = () => appendFile(expandHome(decisionLog), line, { flag: APPEND, mode: OWNER_ONLY });
    lastWrite = lastWrite.then(write).catch(reportOnce('decisionLog', decisionLog));
  }
  const event = isAlert ? 'wait-guard/alert' : 'wait-guard/decision';
  // Listeners run later, so that they cannot come between the actions of one decision.
  Promise.resolve()
    .then(() => mount.ctx.parallel?.(event, record))
    .catch((error) => mount.report(`a listener to ${event}`, error.errors?.[0] ?? error));
}

/** @type {(command: string[], line: string, timeout: number) => Promise<void>} */
async function run([program, ...args], line, timeout) {
  // Outside Windows, `detached` starts a process group, so that the program can be killed with all that it started.
  const options = { windowsHide: true, detached: !IS_WINDOWS };
  const child = spawn(expandHome(program), args, { ...options, stdio: ['pipe', 'ignore', 'ignore'] });
  let hasTimedOut = false;
  const timer = setTimeout(() => {
    hasTimedOut = true;
    killWithChildren(child);
  }, timeout).unref();
  // A program that does not read its input may close it first.
  child.stdin.on('error', () => {}).end(line);
  const [code, signal] = await once(child, 'exit').finally(() => clearTimeout(timer));
  if (hasTimedOut) throw new Error(`it was still running after ${timeout / 1000} s`);
  if (code !== 0) throw new Error(`it ended with ${signal ?? `exit code ${code}`}`);
}

/** @param {import('node:child_process').ChildProcess} child */
function killWithChildren(child) {
  const killAlone = () => child.kill('SIGKILL');
  if (IS_WINDOWS)
    return execFile('taskkill', ['/pid', String(child.pid), '/t', '/f'], { windowsHide: true }, killAlone);
  try {
    process.kill(-Number(child.pid), 'SIGKILL');
  } catch {
    // The group has just ended by itself. An exception in a timer would end the host.
  }
}

/**
 * This does not use `mount.report`, which is silent once the plugin is unloaded. The last alert of a headless run can
 * fail after that.
 * @type {(setting: string, value: unknown) => (error: Error) => void}
 */
const reportOnce = (setting, value) => (error) => {
  if (!failed.has(`${setting} ${value}`)) console.error(`[wait-guard] ${setting} failed: ${error.message}`);
  failed.add(`${setting} ${value}`);
};
