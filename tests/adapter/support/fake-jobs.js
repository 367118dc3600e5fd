// The job service, its notices and the `job_output` tool, in the form that each generation has.

const DEFAULT_WAIT_MS = 30_000;
const LONGEST_WAIT_MS = 600_000;
/** How often host 0.1 wakes an agent for a notice before the person has to write. */
const WAKE_CAP = 3;

export const statusLine = ({ status, detail }) => `[status: ${status}${detail ? `, ${detail}` : ''}]`;

export function fakeJobs(host) {
  const jobs = new Map();
  let started = 0;
  const subscribers = new Set();
  const hostWakes = new WeakMap();
  const subscribe = (listener) => (subscribers.add(listener), () => subscribers.delete(listener));
  const owns = (job, caller) => (host.isModern ? caller : caller?.id) === job.owner.id;
  const callerOf = (agent) => (host.isModern ? agent.id : agent);
  const announce = (event) => host.isModern && subscribers.forEach((listener) => listener(event));
  host.plugIn('agent/inbox/claimed', ({ agent, message }) => message.source.kind === 'user' && hostWakes.delete(agent));

  function find(id, caller) {
    if (!jobs.has(id)) throw new Error(`unknown job ${id}`);
    if (!owns(jobs.get(id), caller)) throw new Error(`job ${id} belongs to another session`);
    return jobs.get(id);
  }

  function view({ id, kind, label, status, detail, startedAt, finishedAt, owner, printed, reported }) {
    const rest = host.isModern
      ? { owner: owner.id, output: { total: Buffer.byteLength(printed) } }
      : { ownerSession: owner.id, reported };
    return { id, kind, label, status, detail, startedAt, finishedAt, ...rest };
  }

  function wait(id, ms, caller, signal) {
    const job = find(id, caller);
    job.waitsAsked.push(ms);
    if (job.status !== 'running') return Promise.resolve(view(job));
    return new Promise((resolve, reject) => {
      if (signal.aborted) throw new Error('wait aborted');
      const abort = () => end(new Error('wait aborted'));
      const end = (error) => {
        job.waiters.delete(end);
        clearTimeout(timer);
        signal.removeEventListener('abort', abort);
        return error ? reject(error) : resolve(view(job));
      };
      const timer = setTimeout(end, ms);
      job.waiters.add(end);
      signal.addEventListener('abort', abort);
    });
  }

  const chunksOf = (job, at) =>
    job.printed.length > at ? [{ at, text: job.printed.slice(at), channel: 'stdout' }] : [];

  /** Consumes what the job has printed, an unfinished line included. */
  function read(id, caller) {
    const job = find(id, caller);
    // On host 0.1 a plugin that has made a job of its own work may read that job itself.
    const chunks = job.readOutput ? [{ text: job.readOutput() }] : chunksOf(job, job.read);
    job.read = job.printed.length;
    job.reported ||= job.status !== 'running';
    return host.isModern
      ? { chunks, lossy: false, job: view(job) }
      : { text: chunks[0]?.text ?? '', snapshot: view(job) };
  }

  function notify(job) {
    const { id, kind, label, owner } = job;
    const source = host.isModern ? { kind: 'tool-jobs' } : { kind: 'plugin', plugin: 'tool-jobs' };
    const words = `background job ${id} (${kind}: ${label}) finished ${statusLine(job)}. Read its output with job_output.`;
    const notice = host.message(source, words);
    const wakes = hostWakes.get(owner) ?? 0;
    const isQuiet = host.runtimes[0].fibers[0].config.completionDelivery === 'quiet';
    if (isQuiet || owner.status !== 'idle' || (host.capsWakes && wakes >= WAKE_CAP)) return owner.inject(notice);
    hostWakes.set(owner, wakes + 1);
    return owner.followup(notice);
  }

  function finish(job, { silently = job.waiters.size > 0, status = 'completed', detail } = {}) {
    Object.assign(job, { status, detail, finishedAt: Date.now(), reported: silently });
    for (const end of job.waiters) end();
    for (const listener of subscribers) listener(host.isModern ? { type: 'settled', job: view(job) } : view(job));
    if (!silently) notify(job);
  }

  /** No notice follows a kill. */
  function kill(id, caller) {
    const job = find(id, caller);
    if (job.status !== 'running') return;
    finish(job, { status: 'killed', silently: true });
    job.cancel?.();
  }

  const service = {
    get: (id, caller) => view(find(id, caller)),
    list: (caller) => [...jobs.values()].filter((job) => owns(job, caller)).map(view),
    wait,
    read,
    kill,
    ...(host.isModern
      ? { events: { subscribe: (_filter, listener) => subscribe(listener) } }
      : { onJobDone: subscribe }),
  };

  /** The tools go through the service, whose methods a plugin may have wrapped. */
  function readFor(agent, id) {
    const { text, chunks, snapshot, job = snapshot } = service.read(id, callerOf(agent));
    const { kind, label, status, detail } = job;
    return { text: text ?? chunks.map((chunk) => chunk.text).join(''), job: { id, kind, label, status, detail } };
  }

  return {
    service,
    callerOf,
    finish,
    readFor,

    start(owner, more) {
      const id = `bash-${host.isLate ? (++started).toString(16).padStart(16, 'c') : ++started}`;
      const state = { printed: '', read: 0, reported: false, waiters: new Set(), waitsAsked: [] };
      const traits = { id, kind: 'bash', label: 'make', status: 'running', startedAt: Date.now(), owner };
      jobs.set(id, { ...traits, ...state, ...more });
      announce({ type: 'registered', job: view(jobs.get(id)) });
      return jobs.get(id);
    },

    print(job, text) {
      job.printed += text;
      announce({ type: 'output', id: job.id, owner: job.owner.id });
    },

    remove: (id) => jobs.delete(id),
    readAt: (id, at) => ({ chunks: chunksOf(jobs.get(id), at), next: jobs.get(id).printed.length, lossy: false }),

    /** The `job_output` tool. */
    async output({ arguments: args, agent, signal }) {
      const ms = Math.min(args.timeout_ms ?? DEFAULT_WAIT_MS, LONGEST_WAIT_MS);
      if (args.wait) await service.wait(args.job_id, ms, callerOf(agent), signal);
      return readFor(agent, args.job_id);
    },
  };
}
