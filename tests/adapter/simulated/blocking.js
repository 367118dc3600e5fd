// What the calls that block are built on in each generation: the shell, the job service and subagent runs.

const TIMEOUT_MS = 60_000;
const stream = (text) => ({ text, truncated: false });

/** The methods that the host's own tools call, and that the guard may wrap. */
export function addBlockingServices(world) {
  const { services, jobs, isModern } = world.host;
  const parameters = { properties: { command: {}, timeoutMs: {}, run_in_background: {} } };
  services.tools.get = () => ({ parameters });
  if (isModern) return void Object.assign(services.jobs, { remove: jobs.remove, readAt: jobs.readAt });

  services.shell = {
    run: ({ command, timeoutMs, signal }) =>
      new Promise((resolve) => {
        const end = (more, text = '') => {
          for (const timer of timers) clearTimeout(timer);
          resolve({ exitCode: 0, signal: null, timeoutMs, stdout: stream(text), stderr: stream(''), ...more });
        };
        const timers = [
          world.execute(command, (text) => end({}, text)),
          setTimeout(() => end({ timedOut: true, signal: 'SIGTERM' }), timeoutMs),
        ];
        signal.addEventListener('abort', () => end({ aborted: true, signal: 'SIGTERM' }));
      }),
  };
  services.subagents.start = async (_provider, { parent, prompt }) => {
    const child = world.startChild(parent, prompt[0].text);
    return { id: child.id, dispose() {}, result: new Promise((resolve) => (child.answerCall = resolve)) };
  };
  services.jobs.start = ({ kind, label, owner, run }) => {
    const { cancel, done, readOutput } = run();
    const job = world.addJob(owner, { kind, label, cancel });
    void done.then(({ output, status }) => world.finishJob(job, output ?? readOutput(), status));
    return job.id;
  };
}

export async function runInForeground(world, { command, timeoutMs = TIMEOUT_MS }, { agent, signal }) {
  const { services, isModern } = world.host;
  if (!isModern) {
    const { stdout, timedOut } = await services.shell.run({ command, timeoutMs, signal });
    return timedOut ? `[timed out after ${timeoutMs}ms]` : stdout.text;
  }
  const job = world.startJob(agent, command);
  await services.jobs.wait(job.id, timeoutMs, agent.id, signal);
  if (job.status === 'running') return `[still running after ${timeoutMs}ms; moved to background job ${job.id}]`;
  services.jobs.remove(job.id);
  return job.printed;
}

export async function askSubagent(world, { prompt }, { agent, signal }) {
  const request = { parent: agent, prompt: [{ type: 'text', text: prompt }], signal };
  const { result } = await world.host.services.subagents.start('spawn', request);
  return (await result).output[0].text;
}

/** Ends with the next settlement, which it does not report. */
export function waitForTeammate({ timeout_ms }, { agent, signal }) {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const timer = setTimeout(() => resolve('{"timedOut":true}'), timeout_ms);
    agent.onSettlement = () => (clearTimeout(timer), resolve('{"timedOut":false}'));
    signal.addEventListener('abort', () => reject(new Error('aborted')));
  });
}
