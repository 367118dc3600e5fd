// The web profile, and what a person sees and does in its real client.

import assert from 'node:assert/strict';
import { cpSync, mkdirSync, readFileSync, renameSync, rmdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, it } from 'node:test';

import { dshPackage, isHost02 } from '../../scripts/workbench.js';
import { IN_BROWSER, sharedWebClient } from './support/browser.js';
import { waitGuard } from './support/command-line.js';
import { background, bash, call, delegate, say, times, together, waitOnJob } from './support/model.js';

const look = bash('tail missing.log');

/** The web profile mounts the job tools inside each agent preset, where no patch row reaches them. */
function addQuietPreset(host) {
  if (isHost02) {
    const tool = (id, config) => ({ id, name: `@deepseek-ai/dsh-${id}`, config });
    const config = { id: 'quiet', plugins: [tool('tool-bash'), tool('tool-jobs', { completionDelivery: 'quiet' })] };
    return host.rows.push({ insert: [tool('agent-preset', config)] });
  }
  const quiet = join(host.home, '.agent-presets', 'quiet');
  cpSync(join(dshPackage, 'config', 'agent-presets', 'standard'), quiet, { recursive: true });
  const rows = join(quiet, 'agent.cordis.yml');
  writeFileSync(
    rows,
    readFileSync(rows, 'utf8').replace(/dsh-tool-jobs'/, '$&\n  config: {completionDelivery: quiet}'),
  );
}

/** Runs in the page. */
function isInSight(element) {
  const { x, y, width, height } = element.getBoundingClientRect();
  return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
}

function isRunning(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

describe('the web client', IN_BROWSER, () => {
  const client = sharedWebClient({
    prepare(host) {
      addQuietPreset(host);
      writeFileSync(join(host.home, 'settings.yaml'), 'wait-guard:\n  serviceCommands: [^serve-docs]\n');
    },
  });
  const line = () => client().strip.getByRole('button').first();
  const stripGoes = () => client().strip.waitFor({ state: 'detached' });
  const typesInMessageBox = () => client().messageBox.evaluate((box) => box === document.activeElement);
  const statusOf = async (session) => (await client().call('view', { session: session.id })).value?.status;

  it('keeps in effect what the card of 0.3.0 saved on host 0.1, also when the host is upgraded', async () => {
    const { host } = client();
    const session = await host.create([]);
    const source = isHost02 ? "the plugin's config block" : 'the settings card, saved in .*settings.yaml';
    await host.until(async () => new RegExp(`serviceCommands, from ${source}`).test(await statusOf(session)));
    assert.match(waitGuard(host, 'check').stdout, /serviceCommands: \["\^serve-docs"\]/);
  });

  it('tells a quiet preset from a waking one, and leaves notes in a session that is driven from elsewhere', async () => {
    const { host } = client();
    await client().newSession();
    host.preset = 'quiet';
    const unbudgeted = await host.play([background('sleep 1; echo built'), waitOnJob(115_000)]);
    assert.match(unbudgeted.results[1].text, /built\n\[status: completed/);

    host.preset = 'standard';
    const paused = await host.play([background(host.latch().command), waitOnJob(115_000)]);
    await paused.until(({ shown }) => /^Paused, not finished. Waiting for `until[^]*goes on by itself/.test(shown[0]));
    const looping = await host.play(times(47, look));
    assert.deepEqual([looping.requests.length, looping.turnEnds], [7, ['completed']]);
    assert.match(looping.shown.join(), /Turn ended by the wait guard/);
  });

  it('answers the command in a new session, and works by keyboard', async () => {
    const { page, strip } = client();
    await client().newSession();
    assert.equal(await strip.count(), 0);
    await client().type('/wait-guard help');
    await client().stripSays(/\/wait-guard off: do nothing/);
    await client().type('/wait-guard pause');
    await client().stripSays(/"pause" is not a mode/);
    await client().type('/wait-guard');
    await strip.getByText(/is not a mode/).waitFor({ state: 'detached' });
    assert.equal(await strip.getByText('Mode: on.').count(), 1);

    await line().focus();
    for (const key of ['Tab', 'Tab', 'Enter']) await page.keyboard.press(key);
    await strip.getByRole('button', { name: 'Observe', pressed: true }).waitFor();
    await page.keyboard.press('Escape');
    await strip.getByRole('button', { name: /only observes/, expanded: false }).waitFor();
    assert.ok(await typesInMessageBox());
    await line().focus();
    for (const key of ['Enter', 'Tab', 'Space']) await page.keyboard.press(key);
    await strip.getByRole('button', { name: 'On', exact: true, pressed: true }).waitFor();
    await page.keyboard.press('Escape');
    await stripGoes();
    assert.ok(await typesInMessageBox());
    // The client would hand an empty session, with these commands in it, to a later test.
    await (await client().prompt([say('Hello.')])).ended();
  });

  it('says that a paused turn goes on by itself, through a page reload and a plugin reload', async () => {
    const { page, host, strip } = client();
    const job = host.latch();
    const command = `: '<b>*x*</b>'; ${job.command}`;
    const session = await client().begin([background(command), waitOnJob(115_000), say('Built.')]);
    const WAITING = /^Paused, and goes on by itself. Waiting for : '<b>\*x\*<\/b>'; until.*, [\d.]+ s/;
    await session.ended();
    const first = await (await client().stripSays(WAITING)).innerText();
    await host.until(async () => (await line().innerText()).trim() !== first);
    assert.match(await line().locator('code').innerText(), /^: '<b>\*x\*<\/b>'/);
    assert.equal(await strip.locator('b').count(), 0);

    await page.reload();
    await client().stripSays(WAITING);
    await host.reload({ probeLimt: 2, perCallMaxMs: 100 });
    await line().click();
    await client().stripSays(/Problem in the settings: unknown config key "probeLimt"/);
    await client().stripSays(WAITING);
    await page.setViewportSize({ width: 390, height: 720 });
    await host.until(() => strip.evaluate((box) => box.getBoundingClientRect().right <= 390));
    assert.ok(await strip.evaluate((box) => box.scrollWidth <= box.clientWidth));
    assert.ok(await line().evaluate(isInSight), 'the open strip leaves room for its own first line');
    await page.setViewportSize({ width: 1280, height: 720 });
    await line().click();

    job.open();
    await client().sees('Built.');
    await stripGoes();
    assert.deepEqual([session.requests.length, session.shown], [3, []]);
  });

  it('says that the agent was woken to look at a job, and stops the job of a paused turn without a wake', async () => {
    const { host, strip } = client();
    const steps = [background(host.latch().command), waitOnJob(500), say('It hangs.'), waitOnJob(600_000)];
    const session = await client().begin([...steps, say('Understood.')]);
    await client().sees('It hangs.');
    await client().sees(/^Still running after [\d.]+ s, so the agent was woken to look: until/, line());
    await client().type('Give it longer.');
    await session.ended(3);
    await client().sees(/^Paused/, line());
    await strip.getByRole('button', { name: /^Stop: until/ }).click();
    await stripGoes();
    assert.doesNotMatch(await statusOf(session), /Paused|Check-in/);
    assert.deepEqual([session.requests.length, session.status], [4, 'idle']);
    await client().type('What now?');
    await client().sees('Understood.');
    assert.match(session.script.texts.slice(-3).join(), /The user stopped background job/);
    assert.deepEqual([session.requests.length, session.messagesFrom('tool-jobs'), session.shown], [5, [], []]);
  });

  it('shows a stopped turn until the next message, with no command, and a branch takes the mode', async () => {
    const { page, host, strip } = client();
    const oddLook = bash("tail '`missing`.log'");
    const session = await client().begin([...times(6, oddLook), say('The log never came.'), say('Understood.')]);
    const STOPPED = "Turn stopped: the agent tried tail '`missing`.log' 6 times. Send a message";
    await client().stripSays(STOPPED);
    await page.getByRole('status').filter({ hasText: STOPPED }).waitFor({ state: 'attached' });
    assert.match(await statusOf(session), /Totals: 3 refused/);
    await host.reload({ youngMs: 130_000 });
    assert.match(await statusOf(session), /Turn stopped/);
    await client().type('Leave it.');
    await stripGoes();
    await session.ended(2);

    await client().call('mode', { session: session.id, mode: 'observe' });
    await client().stripSays(/only observes/);
    await page.getByRole('button', { name: 'Branch into a new conversation' }).last().click();
    await page.getByRole('treeitem', { name: /\(1\)/, selected: true }).waitFor();
    await client().stripSays(/only observes/);
    assert.deepEqual([session.shown, await strip.count()], [[], 1]);
  });

  it('shows a subagent that is waited for, hears the person meanwhile, and says that it outlives Stop', async () => {
    const { host } = client();
    const work = host.latch();
    const child = host.script([bash(work.command), say('No findings.')]);
    const steps = [delegate(child, { label: 'audit' }), say('Started.'), say('Still auditing.')];
    const session = await client().begin(steps);
    await client().stripSays(/^Waiting for subagent audit/);
    assert.equal(session.requests.length, 2);
    await client().type('How is it going?');
    await client().sees('Still auditing.');
    await session.stop();
    await client().sees(/^Still running: subagent audit/, line());
    work.open();
    await stripGoes();
    assert.deepEqual(session.shown, []);
  });

  it('shows a command that was moved to the background, and how it ended', async () => {
    const job = client().host.latch();
    const session = await client().begin([bash(`${job.command}; exit 3`), say('Not yet.'), say('It failed.')]);
    await session.until(({ calls }) => calls.length === 1);
    await client().type('Is it done?', 'Control+Enter');
    await client().sees('Not yet.');
    await client().stripSays(/until/);
    job.open();
    await client().sees('It failed.');
    await client().stripSays(/^Ended \(exit code: 3\), moved to the background/);
  });

  it('stops a moved command, tells the agent with its next message, and wakes no one', async () => {
    const { host, strip } = client();
    const command = `cd "$PWD" && echo $$ > moved.pid; ${host.latch().command}`;
    const session = await client().begin([bash(command), say('Not yet.'), say('Understood.')]);
    await session.until(({ calls }) => calls.length === 1);
    await client().type('Is it done?', 'Control+Enter');
    await session.ended();
    await client().sees(/^Still running after [\d.]+ s, moved to the background: echo/, line());
    assert.doesNotMatch(await line().innerText(), /\+\d|\d job/);

    await strip.getByRole('button', { name: `Stop: ${command}` }).click();
    await host.until(() => !isRunning(Number(readFileSync(join(host.cwd, 'moved.pid'), 'utf8'))));
    await strip.getByRole('button', { name: /^Stop/ }).waitFor({ state: 'detached' });
    assert.ok(await typesInMessageBox());
    assert.equal(session.requests.length, 2);
    await client().type('Anything new?');
    await client().sees('Understood.');
    assert.match(session.script.texts.slice(-2).join(), /The user stopped background job bash-/);
    assert.deepEqual([session.requests.length, session.messagesFrom('tool-jobs')], [3, []]);
  });

  it('counts the running jobs, and lists each whole with a Stop that is for its own session only', async () => {
    const { host, strip } = client();
    const commands = [1, 2, 3].map(() => `cd "$PWD" && ${host.latch().command} # ${'long '.repeat(20)}end`);
    const other = await host.play([background(host.latch().command), say('It runs.')]);
    const session = await client().begin([together(...commands.map(background)), say('They run.')]);
    await session.ended();
    await client().sees('3 jobs', line());
    await line().click();
    assert.deepEqual(await strip.getByRole('listitem').locator('code').allInnerTexts(), commands);

    const { error } = await client().call('stop', { session: session.id, job: other.script.lastJob });
    assert.match(error.message, /this session has no running job/);
    await strip.getByRole('button', { name: `Stop: ${commands[1]}` }).click();
    await client().sees('2 jobs', line());
    assert.deepEqual(await strip.getByRole('listitem').locator('code').allInnerTexts(), commands.toSpliced(1, 1));
    assert.equal((await client().call('view', { session: other.id })).value.jobs.length, 1);
    assert.deepEqual([session.requests.length, session.status], [2, 'idle']);
  });

  it('says that a mode switch failed, and follows the language of the client', async () => {
    const { page, strip } = client();
    await page.route('**/wait-guard/mode', (route) => route.abort());
    await strip.getByRole('button', { name: 'Off', exact: true }).click();
    await client().sees(/^Switching the mode failed: ./, strip.getByRole('alert'));
    assert.equal(await strip.getByRole('button', { pressed: true }).innerText(), 'On');
    await page.unrouteAll();

    await client().chooseLanguage('中文');
    await client().sees('2 个任务', line());
    await client().stripSays(/^模式：on/);
    await client().chooseLanguage('English');
    await client().sees('2 jobs', line());
  });

  it('shows a poll that the guard repeats, and puts a result that needs the person before a wait', async () => {
    const { host } = client();
    await host.reload({ pacedPollMs: 200, maxConsecutiveWakes: 0 });
    const [job, slowJob] = [host.latch(), host.latch()];
    const poll = (script) => (/^merged/m.test(script.texts.at(-1)) ? say('Merged.') : bash('sleep 0.5; cat state'));
    writeFileSync(join(host.cwd, 'state'), 'pending');
    const jobs = [background(slowJob.command), background(job.command)];
    const session = await client().begin((script, index) => jobs[index] ?? poll(script));
    await line().click();
    await client().stripSays(/^Watching .*cat state, \d+ looks/);
    writeFileSync(join(host.cwd, 'state'), 'merged');
    await client().sees('Merged.');
    await session.ended();
    job.open();
    await client().sees(/your next message/, line());
    assert.deepEqual(session.shown, []);
    await host.reload({ pacedPollMs: 15_000 });
  });

  it('polls only while the page is visible', async () => {
    const pollsWhileHidden = async () => {
      const [original, seen] = [window.fetch, { count: 0 }];
      const after = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
      const becomes = (value) => {
        Object.defineProperty(document, 'visibilityState', { value, configurable: true });
        document.dispatchEvent(new Event('visibilitychange'));
      };
      becomes('hidden');
      window.fetch = (url, ...rest) => ((seen.count += String(url).includes('wait-guard')), original(url, ...rest));
      // Timers fire in order, so the strip's would come before this one.
      await after(1500);
      const whileHidden = seen.count;
      becomes('visible');
      while (seen.count === whileHidden) await after(10);
      window.fetch = original;
      return whileHidden;
    };
    assert.equal(await client().page.evaluate(pollsWhileHidden), 0);
  });

  it('takes only the fields that each route names', async () => {
    const { id } = await client().host.create([]);
    for (const [route, payload, complaint] of [
      ['view', null, /takes session$/],
      ['view', { session: { id } }, /takes session$/],
      ['view', { session: id, input: 'off' }, /takes session$/],
      ['mode', { session: id }, /takes session and mode$/],
      ['mode', { session: id, mode: 'help' }, /must be one of/],
      ['mode', { session: 'unknown', mode: 'off' }, /no such session/],
      ['stop', { session: id, job: 1 }, /takes session and job$/],
      ['stop', { session: id, job: 'bash-0' }, /no running job bash-0/],
      ['stop', { session: 'unknown', job: 'bash-1' }, /no such session/],
    ])
      assert.match((await client().call(route, payload)).error.message, complaint);
    assert.equal((await client().call('view', { session: id })).value.mode, 'on');
    assert.deepEqual(await client().call('view', { session: 'unknown' }), { ok: true, value: null });
  });

  it('goes on without a strip that cannot be drawn', async () => {
    const { page } = client();
    await client().type('/wait-guard');
    await client().stripSays('Mode: on.');
    await page.route('**/wait-guard/view', (route) => {
      const result = { ok: true, value: { headlines: [{}], status: 7 } };
      return route.fulfill({ json: { type: 'server-response', rpcId: route.request().postDataJSON().rpcId, result } });
    });
    await stripGoes();
    await page.unrouteAll();
    await client().prompt([say('Still here.')]);
    await client().sees('Still here.');
  });

  const save = () => client().card.getByRole('button', { name: 'Save' }).click();
  const field = (name) => client().card.getByLabel(name, { exact: true });
  const patchFile = () => join(client().host.profileFolder, 'cordis.patch.yml');
  const cardFile = () => join(client().host.home, 'storages', 'wait_guard_settings.json');

  it('saves all of the card or none, gives the real reason for a failure, and ends no wait', async () => {
    const { page, host, card } = client();
    await host.reload({ longWaits: 'hold', checkInMs: 70_000 });
    const job = host.latch();
    const session = await host.begin([background(job.command), waitOnJob(115_000)]);
    await session.until(({ calls }) => calls.length === 2);
    await client().openCard();
    assert.ok(await card.getByRole('button', { name: 'Save' }).evaluate(isInSight));
    assert.match(await field('Long waits').locator(':checked').innerText(), /^hold: /);

    await field('Seconds until a check-in').fill('90');
    await field('Commands that may repeat').fill('  ^tail \n(unclosed');
    await save();
    await client().sees(/"\(unclosed" is not a regular expression/, card);
    assert.match(await statusOf(session), /checkInMs: 70000, from the plugin's config block/);

    await field('Commands that may repeat').fill('  ^tail \n');
    await page.route('**/wait-guard-card/save', (route) => route.abort());
    await save();
    await client().sees(/^The host did not answer/, card);
    assert.equal(await card.getByRole('alert').count(), 0);
    await page.unrouteAll();
    await save();
    await client().sees(/^Saved/, card);
    assert.equal(await field('Commands that may repeat').inputValue(), '^tail');
    assert.match(await statusOf(session), /checkInMs: 90000, from the settings card/);
    assert.deepEqual((await host.play(times(5, look))).refusals, []);

    renameSync(cardFile(), `${cardFile()}.kept`);
    mkdirSync(cardFile());
    await field('Mode').selectOption('off');
    await save();
    await client().sees(/^Nothing was saved: .*EISDIR/, card);
    assert.match(await statusOf(session), /^Mode: on/);
    rmdirSync(cardFile());
    renameSync(`${cardFile()}.kept`, cardFile());

    assert.equal(session.results.length, 1);
    job.open();
    await session.ended();
    assert.match(session.results[1].text, /opened/);
  });

  it("leaves the person's own file as it is, and agrees with the command line", async () => {
    const { page, host, card } = client();
    host.configure('\n    # Builds here are slow.\n    longWaits: hold # by the request\n    checkInMs: 70000');
    await page.reload();
    await client().openCard();
    const written = readFileSync(patchFile(), 'utf8');
    assert.match(written, /# Builds here are slow/);
    await field('Long waits').selectOption('shorten');
    await save();
    await client().sees(/^Saved/, card);
    assert.match(waitGuard(host, 'check').stdout, /longWaits: "shorten".*\(from the card\)/);

    await card.getByRole('button', { name: 'Reset: Seconds until a check-in' }).click();
    await host.until(async () => (await field('Seconds until a check-in').inputValue()) === '70');
    assert.match(waitGuard(host, 'check').stdout, /checkInMs: 70000 +\(default: 60000\)\n/);
    assert.equal(readFileSync(patchFile(), 'utf8'), written);
  });

  it('lets no program or file be set from a browser', async () => {
    for (const key of ['alertCommand', 'decisionLog']) {
      const { value } = await client().call('save', { edits: { [key]: 'true' } }, 'wait-guard-card');
      assert.equal(value.refusal.text, `${key} cannot be set from a browser.`);
    }
  });

  const ON_01 = { skip: isHost02 && 'release 0.3.0 saved into the config block on this host' };
  it('follows an edit of the values that 0.3.0 saved, and resets one', ON_01, async () => {
    const { page, host, card } = client();
    const session = await host.create([]);
    await host.evaluate((ctx) => ctx.get('settings').update('wait-guard', { mode: 'observe', decisionLog: 'log' }));
    await host.until(async () => /^Mode: observe[^]*mode: observe, from .*settings.yaml/.test(await statusOf(session)));
    assert.doesNotMatch(await statusOf(session), /decisionLog/);
    assert.match(waitGuard(host, 'check').stdout, /mode: "observe".*\(from the card\)/);
    await page.reload();
    await client().openCard();
    await card.getByRole('button', { name: 'Reset: Mode' }).click();
    await client().sees(/^Saved/, card);
    assert.match(await statusOf(session), /^Mode: on/);
    assert.doesNotMatch(waitGuard(host, 'check').stdout, /mode:/);
  });

  it("keeps the card's values and a strip's mode through a restart, and says what was lost or paused", async () => {
    const { page, host, strip, card } = client();
    await field('Language').selectOption('zh');
    await save();
    await client().sees(/^已保存/, card);
    await page.reload();
    const child = host.script([bash(host.latch().command)]);
    const waiting = await client().begin([background(host.latch().command), delegate(child, { label: 'audit' })]);
    await waiting.until(() => waiting.requests.length === 3 && child.requests.length === 1);
    const goal = call('create_goal', { objective: 'Ship it.', max_goal_rounds: 30 });
    const paused = await client().begin((_script, index) => (index === 0 ? goal : bash('cat missing.log')));
    await client().stripSays(/目标已暂停|已暂停目标/);
    const switched = await client().begin([background(host.latch().command), say('It runs.')]);
    await switched.ended();
    await line().click();
    await strip.getByRole('button', { name: '关闭', exact: true }).click();
    await strip.getByRole('button', { name: '关闭', exact: true, pressed: true }).waitFor();
    await host.until(() => readFileSync(join(host.home, 'storages', 'wait_guard.json'), 'utf8').includes(switched.id));
    assert.doesNotMatch(host.stderr, /without|failed/);

    await host.shutDown();
    await client().start();
    await page.getByRole('treeitem', { name: switched.script.prompt }).click();
    await client().stripSays(/关闭等待守卫/);
    await page.getByRole('treeitem', { name: waiting.script.prompt }).click();
    await client().stripSays(/丢失.*until.*audit/);
    await page.getByRole('treeitem', { name: paused.script.prompt }).click();
    await client().sees(/已暂停目标.*重复已被拒绝的调用/, line());
    assert.deepEqual([waiting.shown, switched.shown], [[], []]);
  });
});
