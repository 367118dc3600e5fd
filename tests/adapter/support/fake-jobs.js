// The job service and its notices, in the form that each generation has.

export function fakeJobs(host) {
  const jobs = new Map();
  let started = 0;
  const subscribers = new Set();
  const hostWakes = new WeakMap();
  const subscribe = (listener) => (subscribers.add(listener), () => subscribers.delete(listener));
  const owns = (job, caller) => (host.isModern ? caller : caller?.id) === job.owner.id;
  const announce = (event) => host.isModern && subscribers.forEach((listener) => listener(event));

  function find(id, caller) {
    if (!jobs.has(id)) throw new Error(`unknown job ${id}`);
    if (!owns(jobs.get(id), caller)) throw new Error(`job ${id} belongs to another session`);
    return jobs.get(id);
  }

  function view({ id, kind, label = 'make', status, startedAt, finishedAt, owner, printed }) {
    const rest = host.isModern
      ? { owner: owner.id, output: { total: printed.length } }
      : { ownerSession: owner.id, reported: false };
    return { id, kind, label, status, startedAt, finishedAt, ...rest };
  }

  function wait(id, ms, caller, signal) {
    const job = find(id, caller);
    job.waitsAsked.push(ms);
    if (job.status !== 'running') return Promise.resolve();
    return new Promise((resolve, reject) => {
      const end = (error) => (job.waiters.delete(end), clearTimeout(timer), error ? reject(error) : resolve());
      const timer = setTimeout(end, ms);
      job.waiters.add(end);
      signal.addEventListener('abort', () => end(new Error('wait aborted')));
    });
  }

  function notify({ id, kind, owner }) {
    const source = host.isModern ? { kind: 'tool-jobs' } : { kind: 'plugin', plugin: 'tool-jobs' };
    const notice = host.message(source, `background job ${id} (${kind}) finished. Read its output with job_output.`);
    const wakes = hostWakes.get(owner) ?? 0;
    const isQuiet = host.runtimes[0].fibers[0].config.completionDelivery === 'quiet';
    if (isQuiet || owner.status !== 'idle' || (!host.isModern && wakes >= 3)) return owner.inject(notice);
    hostWakes.set(owner, wakes + 1);
    return owner.followup(notice);
  }

  return {
    service: {
      get: (id, caller) => view(find(id, caller)),
      list: (caller) => [...jobs.values()].filter((job) => owns(job, caller)).map(view),
      wait,
      ...(host.isModern
        ? { events: { subscribe: (_filter, listener) => subscribe(listener) } }
        : { onJobDone: subscribe }),
    },

    start(owner, more) {
      const id = `bash-${host.isLate ? (++started).toString(16).padStart(16, 'c') : ++started}`;
      const state = { printed: '', read: 0, waiters: new Set(), waitsAsked: [] };
      jobs.set(id, { id, kind: 'bash', status: 'running', startedAt: Date.now(), owner, ...state, ...more });
      announce({ type: 'registered', job: view(jobs.get(id)) });
      return jobs.get(id);
    },

    print(job, text) {
      job.printed += text;
      announce({ type: 'output', id: job.id, owner: job.owner.id });
    },

    remove: (id) => jobs.delete(id),
    readAt: (id, at) => ({ chunks: [{ text: jobs.get(id).printed.slice(at) }], next: jobs.get(id).printed.length }),

    finish(job, { silently = job.waiters.size > 0, status = 'completed' } = {}) {
      Object.assign(job, { status, finishedAt: Date.now() });
      for (const end of job.waiters) end();
      for (const listener of subscribers) listener(host.isModern ? { type: 'settled', job: view(job) } : view(job));
      if (!silently) notify(job);
    },

    /** The `job_output` tool. */
    async output({ arguments: args, agent, signal }) {
      const caller = host.isModern ? agent.id : agent;
      if (args.wait) await wait(args.job_id, args.timeout_ms ?? 30_000, caller, signal);
      const job = find(args.job_id, caller);
      const unread = job.printed.slice(job.read);
      job.read = job.printed.length;
      return `${unread || '(no new output)'}\n[status: ${job.status}]`;
    },
  };
}
