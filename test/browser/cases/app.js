// The page as an app: opened by `serve --open`, installed, and notifying.
import assert from 'node:assert/strict';
import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { until } from '../../support/processes.js';
import { startServe } from '../../support/serve.js';
import { makeTree } from '../../support/tree.js';
import {
  atEnd,
  chromiumTest,
  createSession,
  disconnect,
  gate,
  newTab,
  openSession,
  pageTest,
  run,
  script,
  stage,
} from '../stage.js';
import { Tab } from '../tab.js';

pageTest("--open gives the browser a private file, and the new token reaches an app's window", async () => {
  const folder = makeTree();
  const [browser, given] = [join(folder, 'browser'), join(folder, 'given')];
  writeFileSync(browser, `#!/bin/sh\nprintf %s "$*" > '${given}'\nexit 3\n`, { mode: 0o755 });
  const serve = await startServe({ args: ['--open'], env: { BROWSER: browser } });
  atEnd(() => serve.stop());
  await serve.printed('stderr', /No browser was opened, as .* ended with status 3/);
  const address = readFileSync(given, 'utf8');
  assert.equal(address.includes(serve.token), false);
  assert.equal(statSync(fileURLToPath(address)).mode & 0o777, 0o600);

  // An app starts at its bare address, with the token of the server's last run.
  const start = new URL('/', serve.link).href;
  const app = await newTab(`${start}#token=of-the-last-run`, {});
  await app.sees('The server did not accept the token');
  await app.page.goto('about:blank');
  await app.page.goto(start);
  await app.sees('The server did not accept the token');
  const opened = new Tab(await app.page.context().newPage());
  await opened.page.goto(address);
  for (const each of [opened, app]) await each.sees('No sessions yet');
  await serve.stop();
  assert.equal(existsSync(fileURLToPath(address)), false);
});

chromiumTest('the browser finds the page installable, and it keeps no copy of itself', async () => {
  const { page } = stage.tab;
  const devTools = await page.context().newCDPSession(page);
  const { errors, manifest } = await devTools.send('Page.getAppManifest');
  const { installabilityErrors } = await devTools.send('Page.getInstallabilityErrors');
  await devTools.detach();
  assert.deepEqual([errors, manifest.startUrl, manifest.display], [[], new URL('/', stage.link).href, 'kStandalone']);
  // A test's profile is a private one.
  assert.deepEqual(
    installabilityErrors.filter(({ errorId }) => errorId !== 'in-incognito'),
    [],
  );
  assert.deepEqual(await page.evaluate(() => navigator.serviceWorker.getRegistrations()), []);
});

chromiumTest('a window reloads when the server comes back with another page, and keeps its draft', async () => {
  const { tab, page } = await openSession();
  await tab.fill('Kept through the upgrade');
  const body = '<script type="module" src="./assets/index-newer.js"></script>';
  await page.route(new URL('/', stage.link).href, (route) => route.fulfill({ body }), { times: 1 });
  await disconnect();
  stage.proxy.resume();
  await page.waitForEvent('load');
  await page.locator('textarea', { hasText: 'Kept through the upgrade' }).waitFor();
});

chromiumTest('a turn that asks or ends notifies, unless its session is being looked at', async () => {
  const other = await createSession();
  const { tab, page, sessionId } = await openSession({ title: 'Notifier' });
  await page.evaluate(() => {
    window.shown = [];
    window.Notification = class extends Notification {
      constructor(...args) {
        super(...args);
        shown.push(this);
      }
    };
  });
  const toggle = tab.button('Notify when a turn ends or asks');
  const told = () => page.evaluate(() => shown.slice(1).map(({ title, body }) => `${title}: ${body}`));
  await toggle.click();
  await toggle.and(page.locator('[aria-pressed=true]')).waitFor();
  atEnd(() => toggle.click());
  const [asking, ending] = [gate(), gate()];
  await tab.send(
    script('Tell me', run('true'), { text: ['Soon', asking.wait], ...run('false') }, { text: ['Nearly', ending.wait] }),
  );
  await tab.answer('Allow');
  await tab.sees('Soon');
  await tab.open(other);
  asking.open();
  await until(async () => (await told()).length > 0);
  await page.evaluate(() => shown.at(-1).dispatchEvent(new Event('click')));
  await tab.answer('Deny');
  assert.equal(tab.sessionId, sessionId);
  await tab.open(other);
  ending.open();
  await until(async () => (await told()).length > 1);
  assert.deepEqual(await told(), [
    'Notifier: A call to bash needs your permission.',
    'Notifier: The turn has finished.',
  ]);
});
