// Opens the real web client of rc.8 or 0.2 in Chromium.

import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { delimiter, join } from 'node:path';
import { after, before } from 'node:test';
import { fileURLToPath } from 'node:url';

import { hostName, isHost02, tools } from '../../../scripts/workbench.js';
import { Host } from './host.js';

/** The options of a suite that needs the client. */
export const IN_BROWSER = { skip: hostName !== 'rc.8' && !isHost02 && 'the web client of this host does not start' };

/** What the executable of host 0.2 needs before it can serve its client. */
const REPAIR = {
  rows: [{ id: 'workspace-controller', disabled: false }],
  env: { NODE_OPTIONS: `--require ${JSON.stringify(fileURLToPath(new URL('directory-picker.cjs', import.meta.url)))}` },
};

function launch() {
  const folders = process.env.PATH.split(delimiter);
  const executablePath = process.env.CHROMIUM ?? folders.map((folder) => join(folder, 'chromium')).find(existsSync);
  if (!executablePath) throw new Error('Install chromium, or set CHROMIUM to the path of a browser like it.');
  const { chromium } = createRequire(import.meta.url)(join(tools, 'playwright-core'));
  // No name resolves, so neither the browser nor the page reaches past loopback.
  const args = ['--disable-gpu', '--disable-quic', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'];
  return chromium.launch({ executablePath, args });
}

class WebClient {
  /** The page's latest request for a new session. */
  #creation;

  constructor(host, page) {
    page.on('request', (request) => /session[./]create$/.test(request.url()) && (this.#creation = request));
    this.host = host;
    this.page = page;
    this.strip = page.getByRole('region', { name: /^(Wait guard|等待守卫)$/ });
    this.messageBox = page.locator('textarea:visible, [data-composer-input][contenteditable=true]').last();
    this.card = page.getByRole('form', { name: /^(Wait guard|等待守卫)$/ });
  }

  /** Boots the host, and opens its client in the page. */
  async start() {
    const { host, page } = this;
    host.printed.stdout = '';
    await host.boot(['--no-open', '--port', '0']);
    await host.evaluate(async (ctx, folder) => void (await ctx.get('workspaceRegistry').create(folder)), host.cwd);
    await host.until(() => host.stdout.includes('http://'));
    await page.goto(/http:\S+/.exec(host.stdout)[0]);
    await this.#stripAsksAbout('');
  }

  /** The strip asks about the session that the page has open, and so shows when it has been opened. */
  #stripAsksAbout(id) {
    return this.page.waitForRequest(
      (asked) => asked.url().endsWith('wait-guard/view') && asked.postData().includes(id),
    );
  }

  /** Types a message or a command into the open session, and sends it. */
  async type(text, key = 'Enter') {
    const box = this.messageBox;
    await box.click();
    // Enter on a bare command only picks it from the menu.
    await box.fill(/^\/\S+$/.test(text) ? `${text} ` : text);
    await box.press(key);
    await this.host.until(() => box.evaluate((element) => !(element.value ?? element.textContent)));
  }

  /** Waits until the page, or this part of it, shows this text, and gives its locator. */
  async sees(text, within = this.page) {
    const found = within.getByText(text).filter({ visible: true }).last();
    await found.waitFor().catch(async (cause) => {
      throw new Error(`The page does not show ${text}:\n${await this.page.locator('body').ariaSnapshot()}`, { cause });
    });
    return found;
  }

  stripSays(text) {
    return this.sees(text, this.strip);
  }

  /** Until the host has made the session, the page may show an older empty one, which would get what is typed. */
  async newSession() {
    this.#creation = undefined;
    await this.page.getByRole('button', { name: 'New session' }).last().click();
    await this.sees('Into the Unknown');
    // The client of rc.8 makes no session if it has an empty one.
    const answer = await (await this.#creation?.response())?.json();
    if (answer) await this.#stripAsksAbout(answer.result.value.sessionId);
  }

  /** Opens a new session and types its first prompt. Gives the session as the host sees it. */
  async begin(steps) {
    await this.newSession();
    return this.prompt(steps);
  }

  async prompt(steps) {
    const script = this.host.script(steps);
    await this.type(script.prompt);
    const find = () => this.host.sessions.find(({ messages }) => messages.some(({ text }) => text === script.prompt));
    await this.host.until(find);
    return Object.assign(find(), { script });
  }

  /** Switches the client's own language in its settings. */
  async chooseLanguage(name) {
    if (isHost02) await this.page.getByRole('button', { name: /^(Account menu|账[号户]菜单)$/ }).click();
    await this.page.getByRole(isHost02 ? 'menuitem' : 'button', { name: /^(Settings|设置)/ }).click();
    const dialog = this.page.getByRole('dialog');
    await dialog.getByRole('button', { name: /English|中文/ }).click();
    await this.page.getByRole('menuitem', { name }).click();
    await dialog.getByRole('button', { name: /^(Close|关闭)$/ }).click();
  }

  /** Goes to the settings card, which each generation keeps in a place of its own. */
  async openCard() {
    const click = (name) => this.page.getByRole('button', { name }).first().click();
    if (!isHost02) await click('Settings');
    await click('Plugins');
    await (isHost02 ? click('View Wait guard') : this.page.locator('summary', { hasText: 'Wait guard' }).click());
    await this.card.waitFor();
  }

  /** Calls one of the plugin's routes from the page, as the browser half does. */
  call(route, payload, channel = 'wait-guard') {
    const [path, method] = isHost02 ? ['/api', `${channel}/${route}`] : [`/${channel}`, route];
    const body = JSON.stringify({ type: 'client-request', rpcId: 'test', method, payload });
    const request = { method: 'POST', headers: { 'content-type': 'application/json' }, body };
    const post = async ([url, options]) => (await (await fetch(url, options)).json()).result;
    return this.page.evaluate(post, [`${path}/${method}`, request]);
  }

  close() {
    return Promise.all([this.page.context().browser().close(), this.host.close()]);
  }
}

/** Opens the client of a new host. `prepare` may change the host before it boots. */
export async function openWebClient({ prepare, ...options } = {}) {
  const [host, browser] = [await Host.prepare({ ...options, ...(isHost02 && REPAIR), profile: 'web' }), await launch()];
  const page = await browser.newPage({ locale: 'en-US', reducedMotion: 'reduce' });
  page.setDefaultTimeout(host.patienceMs);
  // Host 0.2 notes in the profile that its welcome was read, so it comes back when a test rewrites that file.
  const welcome = page.getByRole('dialog').getByRole('button', { name: 'Continue' });
  await page.addLocatorHandler(welcome, () => welcome.click());
  prepare?.(host);
  const client = new WebClient(host, page);
  await client.start().catch((error) => client.close().then(() => Promise.reject(error)));
  return client;
}

/** One host and one page for the tests of the enclosing suite, which must run one at a time. */
export function sharedWebClient(options) {
  let client;
  before(async () => (client = await openWebClient(options)));
  after(() => client?.close());
  return () => client;
}
