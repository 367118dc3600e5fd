// Boots the real host, with the plugin installed, in a scratch folder.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

import { dsh, environment, hostName, installedHome, isHost02 } from '../../../scripts/workbench.js';
import { startModel } from './model.js';
import { Session } from './session.js';

const ONLINE_AFTER_RC8 = [
  'session-telemetry-otel',
  'session-log-deepseek',
  'plugin-package-inventory-deepseek',
  'llm-deepseek-account',
  'web-search-deepseek',
  'web-deepseek-api',
];
const ONLINE = ['tool-web', 'session-title-llm', ...(hostName === 'rc.8' ? [] : ONLINE_AFTER_RC8)];
/** Benchmarks and the demo keep every part of the host, as users do. */
const IS_TEST = process.env.WAIT_GUARD_PROFILE === 'dev';
/** Other providers' clients take a third of a boot. */
const UNUSED = IS_TEST ? ['llm-pi-ai'] : [];
/** Parts that no scripted model calls on, and that take another third. Only a whole host has them. */
const IDLE = `typert typert-loader typert-gateway attachment-local agent-instructions command-feedback skill
  skill-filesystem tool-skill plan-mode tool-workflow tool-todo web`;
const IDLE_ON_RC8 = 'tool-ralph tool-str-replace-editor workflow-worker-thread web-search-deepseek';
const IDLE_ON_02 = `plugin-manager remote-access config-editor settings authorization deepseek-account otel
  workflow-ptc image-offload web-fetch-http mcp-resources tool-working-directory session-projection-cache`;
const idleParts = `${IDLE} ${isHost02 ? IDLE_ON_02 : IDLE_ON_RC8}`.split(/\s+/);
const NOT_IN_THE_WHEEL = ['workspace-controller', 'office-to-pdf'];
const disabled = (id) => ({ id, disabled: true });
const CODE_RUNTIME = { id: 'code-runtime', name: '@deepseek-ai/dsh-code-runtime-worker-thread' };
const RELOADING = { id: 'hmr', disabled: false };
const DEEP_TREES = { id: 'subagent', config: { maxDepth: 3 } };

/** What Node prints when the host parses its first program. */
const PARSER_WARNING = /^\(node:\d+\) ExperimentalWarning: stripTypeScriptTypes .*\n\(Use .*\n/m;

/** The rows that suit one profile to the tests. */
function profileRows(profile) {
  if (profile === 'web') return isHost02 ? NOT_IN_THE_WHEEL.map(disabled) : [];
  if (isHost02) return profile === 'sessions' ? [DEEP_TREES] : [];
  return [{ id: 'tools', config: { mode: 'both' } }, ...(profile === 'sessions' ? [{ insert: [CODE_RUNTIME] }] : [])];
}

/** Host 0.2 hashes its executable when it starts to watch files, which costs as much as half a boot. */
const wholeRows = (profile) => (isHost02 && profile === 'sessions' ? [RELOADING] : []);

/** A row for a plugin that lives beside the tests. */
export const pluginRow = (id, url, config) => ({ insert: [{ id, name: url.href, config }] });

/** Rows that give the host the wake cap that rc.8 has by default. */
export const CAP_OF_THREE = isHost02 ? [{ id: 'tool-jobs', config: { maxConsecutiveWakes: 3 } }] : [];

/** How this host's log format names the plugin that a message comes from. */
export const sourceOf = (plugin) => (isHost02 ? { kind: plugin } : { kind: 'plugin', plugin });

export class Host {
  printed = { stdout: '', stderr: '' };
  /** How long a test waits for anything before it fails. */
  patienceMs = Number(process.env.PATIENCE_MS ?? 180_000);
  /** The preset of new sessions, in the web profile. */
  preset = 'standard';
  /** A test may have changed it in a way that the next one would notice. */
  isAltered = false;
  #sessions = new Map();
  #replies = new Map();
  #requests = 0;
  #gates = 0;

  /**
   * `plugin: false` gives the bare host. `whole: true` keeps its idle parts, and has `reload` go through its settings file.
   * `rows` are further patch rows, and `from` is a `DSH_HOME` to copy the profile from.
   */
  static async prepare({
    profile = 'sessions',
    plugin = true,
    whole,
    config,
    rows = [],
    from = installedHome,
    env,
  } = {}) {
    const host = new Host();
    // The idle parts have other names on the hosts between the two generations.
    host.isWhole = whole || profile === 'web' || !IS_TEST || !(isHost02 || hostName === 'rc.8');
    host.folder = mkdtempSync(join(tmpdir(), 'wait-guard-'));
    host.home = join(host.folder, 'home');
    host.cwd = join(host.folder, 'project');
    host.profile = profile;
    host.profileFolder = join(host.home, 'profiles', profile);
    host.env = env;
    host.model = await startModel();
    mkdirSync(host.cwd);
    const filter = (path) => plugin || basename(path) !== 'node_modules';
    cpSync(join(from, 'profiles', profile), host.profileFolder, { recursive: true, filter });
    if (plugin) host.configure(config);
    else host.removePlugin();
    const extent = host.isWhole ? wholeRows(profile) : idleParts.map(disabled);
    host.rows = [...[...ONLINE, ...UNUSED].map(disabled), ...extent, ...profileRows(profile), ...rows];
    return host;
  }

  get stdout() {
    return this.printed.stdout;
  }

  /** Leaves out the one warning that the bare host prints too, and only where it would. */
  get stderr() {
    return this.model.hasCalled('run_code') ? this.printed.stderr.replace(PARSER_WARNING, '') : this.printed.stderr;
  }

  /** A host for long-lived sessions. */
  static async start(options) {
    return (await Host.prepare(options)).boot();
  }

  async boot(args = []) {
    this.isReady = false;
    this.spawn(args, [pluginRow('test-driver', new URL('driver.js', import.meta.url))]);
    this.child.on('message', (message) => this.#receive(message));
    await this.until(() => this.isReady);
    return this;
  }

  spawn(args, moreRows) {
    const patch = join(this.folder, 'patch.yml');
    writeFileSync(patch, JSON.stringify([...this.rows, ...(moreRows ?? [])]));
    const env = environment({
      DSH_HOME: this.home,
      DSH_PERMISSION_MODE: 'danger-full-access',
      DEEPSEEK_API_KEY: 'none',
      DEEPSEEK_BASE_URL: this.model.url,
      ...this.env,
    });
    const stdio = ['ignore', 'pipe', 'pipe', ...(moreRows ? ['ipc'] : [])];
    this.child = spawn(...dsh('--profile', this.profile, '--patch', patch, ...args), {
      cwd: this.cwd,
      env,
      stdio,
    });
    for (const stream of ['stdout', 'stderr'])
      this.child[stream].setEncoding('utf8').on('data', (text) => (this.printed[stream] += text));
    this.exited = Promise.all([
      once(this.child, 'exit'),
      once(this.child.stdout, 'end'),
      once(this.child.stderr, 'end'),
    ]).then(([[code]]) => code);
  }

  /** Runs one task in the headless profile, to the exit of the process. */
  async runHeadless(script) {
    this.spawn([script.prompt]);
    const timer = setTimeout(() => this.child.kill(), this.patienceMs);
    const code = await this.exited;
    clearTimeout(timer);
    return code;
  }

  /** Writes the profile's own patch, which a running host reloads. `config` may be YAML text. */
  configure(config, row = {}) {
    const rows = config || row.disabled ? [{ id: 'wait-guard', config, ...row }] : [];
    const text = typeof config === 'string' ? `- id: wait-guard\n  config: ${config}\n` : JSON.stringify(rows);
    writeFileSync(join(this.profileFolder, 'cordis.patch.yml'), text);
  }

  /** Changes a row of a running host, ours by default, and waits until the change is in effect. */
  async reload(config, row = {}) {
    if (!this.isWhole) return this.rpc('update', row.id ?? 'wait-guard', { config, disabled: row.disabled });
    this.isAltered = true;
    const isInEffect = (ctx, { id = 'wait-guard', disabled }, expected) => {
      const { fiber } = [...ctx.get('loader').entries()].find((entry) => entry.options.id === id);
      if (disabled) return !fiber?.uid && !fiber?.inertia;
      const has = ([key, value]) => fiber.config?.[key] === value;
      return fiber?.state === 2 && !fiber.inertia && Object.entries(expected).every(has);
    };
    // The host's watcher starts a moment after it boots, and may miss the first write.
    for (let poll = 0; !(await this.evaluate(isInEffect, row, config)); poll++) {
      if (poll * 20 > this.patienceMs) throw new Error(`The host did not reload.\n${this.stderr}`);
      if (poll % 100 === 0) this.configure(config, row);
      await sleep(20);
    }
  }

  removePlugin() {
    const path = join(this.profileFolder, 'package.json');
    const manifest = JSON.parse(readFileSync(path, 'utf8'));
    manifest.dsh.profile.bundles = manifest.dsh.profile.bundles.filter((name) => name !== 'dsh-wait-guard');
    writeFileSync(path, JSON.stringify({ ...manifest, dependencies: {} }));
    writeFileSync(join(this.profileFolder, 'cordis.patch.yml'), '[]');
    rmSync(join(this.profileFolder, 'node_modules'), { recursive: true, force: true });
  }

  script(steps) {
    return this.model.script(steps);
  }

  /** Creates a session without prompting it. `canned` calls replace its tools. */
  async create(steps, canned) {
    const script = this.script(steps);
    const session = Object.assign(this.session(`session-${script.id}`), { script });
    await this.rpc('create', session.id, this.cwd, canned, this.preset);
    return session;
  }

  /** Creates a session and sends its first prompt. */
  async begin(steps, canned) {
    const session = await this.create(steps, canned);
    await session.followup(session.script.prompt);
    return session;
  }

  /** Plays one turn to its end. */
  async play(steps, canned) {
    return (await this.begin(steps, canned)).ended();
  }

  session(id) {
    if (!this.#sessions.has(id)) this.#sessions.set(id, new Session(this, id));
    return this.#sessions.get(id);
  }

  /** Forgets what the last test left behind, apart from its session logs. */
  clear() {
    this.#sessions.clear();
    this.printed = { stdout: '', stderr: '' };
    for (const file of readdirSync(this.cwd)) rmSync(join(this.cwd, file), { recursive: true, maxRetries: 5 });
  }

  get sessions() {
    return [...this.#sessions.values()];
  }

  /**
   * A shell command that runs until the test lets it end, so that no test depends on timing. Each of its pauses starts a
   * process, and many run at once, so shorter pauses would slow all the tests down.
   */
  latch() {
    const name = `latch-${++this.#gates}`;
    const path = join(this.cwd, name);
    return {
      command: `until [ -e ${name} ] || [ ! -d "$PWD" ]; do sleep 0.25; done; echo opened`,
      open: () => writeFileSync(path, ''),
    };
  }

  has(file) {
    return existsSync(join(this.cwd, file));
  }

  rpc(method, ...args) {
    const request = ++this.#requests;
    this.child.send({ request, method, args });
    const reply = new Promise((resolve, reject) => this.#replies.set(request, { resolve, reject }));
    return Promise.race([reply, this.exited.then(() => Promise.reject(new Error(`The host exited.\n${this.stderr}`)))]);
  }

  /** Runs `work(ctx, ...args)` inside the host. Its listeners go with the loan; for other changes, set `isAltered`. */
  evaluate(work, ...args) {
    return this.rpc('evaluate', String(work), ...args);
  }

  async until(condition, describe = () => condition) {
    const deadline = performance.now() + this.patienceMs;
    while (!(await condition())) {
      if (this.child.exitCode !== null || performance.now() > deadline) {
        throw new Error(`Gave up waiting for ${describe()}\nexit code ${this.child.exitCode}\n${this.stderr}`);
      }
      await sleep(10);
    }
  }

  /** Ends the process and keeps its files. */
  async shutDown() {
    this.isAltered = true;
    if (this.child?.connected) await this.rpc('exit').catch(() => {});
    const timer = setTimeout(() => this.child?.kill('SIGKILL'), 20_000);
    const code = await this.exited;
    clearTimeout(timer);
    return code;
  }

  async close() {
    await this.shutDown();
    this.model.close();
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }

  #receive({ ready, request, value, error, session, event, status }) {
    if (ready) this.isReady = true;
    else if (event) this.session(session).events.push(event);
    else if (status) this.session(session).status = status;
    else if (error) this.#replies.get(request).reject(new Error(error));
    else this.#replies.get(request).resolve(value);
  }
}

/** A host that is closed with the test, and is not booted yet. */
export async function hostFor(test, options) {
  const host = await Host.prepare(options);
  test.after(() => host.close());
  return host;
}
