// Opens the real web client of rc.8 in Chromium.

import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { delimiter, join } from 'node:path';
import { after, before } from 'node:test';

import { hostName, tools } from '../../../scripts/workbench.js';
import { Host } from './host.js';

/** The options of a suite that needs the client. */
export const IN_BROWSER = { skip: hostName !== 'rc.8' && "only rc.8's web client starts in a browser" };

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
  constructor(host, page) {
    this.host = host;
    this.page = page;
  }

  /** Types a message or a command into the open session, and sends it. */
  async type(text, key = 'Enter') {
    const box = this.page.locator('textarea:visible').last();
    // Enter on a bare command only picks it from the menu.
    await box.fill(/^\/\S+$/.test(text) ? `${text} ` : text);
    await box.press(key);
    await this.host.until(async () => (await box.inputValue()) === '');
  }

  /** Waits until the page shows this text, and gives its locator. */
  async sees(text) {
    const found = this.page.getByText(text).filter({ visible: true }).last();
    await found.waitFor().catch(async (cause) => {
      throw new Error(`The page does not show ${text}:\n${await this.page.locator('body').ariaSnapshot()}`, { cause });
    });
    return found;
  }

  async newSession() {
    await this.page.getByRole('button', { name: 'New session' }).last().click();
    await this.sees('Into the Unknown');
  }

  /** Opens a new session and types its first prompt. Gives the session as the host sees it. */
  async begin(steps) {
    const script = this.host.script(steps);
    await this.newSession();
    await this.type(script.prompt);
    const find = () => this.host.sessions.find(({ messages }) => messages.some(({ text }) => text === script.prompt));
    await this.host.until(find);
    return Object.assign(find(), { script });
  }
}

/** One host and one page for the tests of the enclosing suite, which must run one at a time. */
export function sharedWebClient(options) {
  let host, browser, client;
  before(async () => {
    [host, browser] = [await Host.prepare({ ...options, profile: 'web' }), await launch()];
    await host.boot(['--no-open', '--port', '0']);
    await host.evaluate(async (ctx, folder) => void (await ctx.get('workspaceRegistry').create(folder)), host.cwd);
    await host.until(() => host.stdout.includes('http://'));
    const page = await browser.newPage({ locale: 'en-US', reducedMotion: 'reduce' });
    page.setDefaultTimeout(host.patienceMs);
    await page.goto(/http:\S+/.exec(host.stdout)[0]);
    await page.getByRole('dialog').getByRole('button', { name: 'Continue' }).click();
    client = new WebClient(host, page);
  });
  after(() => Promise.all([browser?.close(), host?.close()]));
  return () => client;
}
