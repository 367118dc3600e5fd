// What the calls that block are built on in each generation: the shell, the job service and subagent runs.

import { blocks } from '../support/fake-tools.js';
import { COMMAND_TIMEOUT_MS } from './commands.js';

const stream = (text) => ({ text, truncated: false });

/** The methods that the host's own tools call, and that the guard may wrap. */
export function addBlockingServices(world) {
  const { services, jobs, isModern } = world.host;
  const parameters = { properties: { command: {}, timeoutMs: {}, run_in_background: {} } };
  services.tools.get = () => ({ parameters });
  if (isModern) return void Object.assign(services.jobs, { remove: jobs.remove, readAt: jobs.readAt });

  services.subprocess = {
    spawn: (printed) => ({
      collected: { stdout: { readFrom: (at) => ({ text: printed().slice(at), nextOffset: printed().length }) } },
    }),
  };
  services.shell = {
    run: ({ command, timeoutMs, signal, agent }) =>
      new Promise((resolve) => {
        let printed = '';
        const abort = () => end({ aborted: true, signal: 'SIGTERM' });
        const end = (how) => {
          kill();
          clearTimeout(timer);
          signal.removeEventListener('abort', abort);
          resolve({ exitCode: 0, signal: null, timeoutMs, stdout: stream(printed), stderr: stream(''), ...how });
        };
        services.subprocess.spawn(() => printed);
        const output = { print: (text) => (printed += text), exit: (exitCode) => end({ exitCode }) };
        const kill = world.commands.start(command, agent.model.name, output);
        const timer = setTimeout(() => end({ timedOut: true, signal: 'SIGTERM' }), timeoutMs);
        signal.addEventListener('abort', abort);
      }),
  };
  services.subagents.start = async (_provider, { parent, prompt }) => {
    const child = world.startChild(parent, prompt[0].text);
    return { id: child.id, dispose() {}, result: new Promise((resolve) => (child.answerCall = resolve)) };
  };
  services.jobs.start = ({ kind, label, owner, run }) => {
    const { cancel, done, readOutput } = run();
    const job = world.addJob(owner, { kind, label, cancel, readOutput, calledAt: owner.calledAt });
    void done.then(({ output = '', status, detail }) => {
      job.printed = output;
      world.finishJob(job, { status, detail });
    });
    return job.id;
  };
}

/** A command that is aborted fails its call, and is noted: that would reset a persistent shell. */
export async function runInForeground(world, { command, timeoutMs = COMMAND_TIMEOUT_MS }, { agent, signal }) {
  const { services, jobs, isModern } = world.host;
  const aborted = () => (world.abortedCommands.push(command), new Error('command aborted'));
  if (!isModern) {
    const result = await services.shell.run({ command, timeoutMs, signal, agent });
    if (result.aborted) throw aborted();
    return { kind: 'foreground', ...result };
  }
  const job = world.startJob(agent, command);
  await services.jobs.wait(job.id, timeoutMs, agent.id, signal).catch(() => {
    services.jobs.kill(job.id, agent.id);
    throw aborted();
  });
  const { text } = jobs.readFor(agent, job.id);
  if (job.status === 'running') return { kind: 'promoted', jobId: job.id, timeoutMs, output: text };
  services.jobs.remove(job.id);
  return { kind: 'foreground', stdout: stream(text), exitCode: job.exitCode };
}

export async function askSubagent(world, { prompt }, { agent, signal }) {
  const request = { parent: agent, prompt: blocks(prompt), signal };
  const { result } = await world.host.services.subagents.start('spawn', request);
  return (await result).output[0].text;
}

/** Ends with the next settlement or message of a teammate, which it does not report. */
export function waitForTeammate({ timeout_ms }, { agent, signal }) {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const timer = setTimeout(() => resolve({ timedOut: true }), timeout_ms);
    agent.onTeamNews = () => (clearTimeout(timer), resolve({ timedOut: false }));
    signal.addEventListener('abort', () => (clearTimeout(timer), reject(new Error('aborted'))));
  });
}
