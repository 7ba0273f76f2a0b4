// One browser, one scripted model and one `underpin serve` for all the cases of a test file.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { after, afterEach, before, test } from 'node:test';
import { isFirefox, launchBrowser, newProfile, noBrowser } from '../support/browser.js';
import { startProxy } from '../support/cutting-proxy.js';
import { startModelServer } from '../support/model-server.js';
import { startServe } from '../support/serve.js';
import { makeTree } from '../support/tree.js';
import { writeStoredSessions } from './stored-sessions.js';
import { Tab } from './tab.js';

export const FILES = {
  'src/greeting.ts': "export function greet(name: string) {\n  return 'Hello, ' + name;\n}\n",
  'src/main.ts': "import { greet } from './greeting.js';\n\nconsole.log(greet('world'));\n",
  'docs/user guide.md': '# Guide\n',
};

const VIEWPORT = { width: 800, height: 700 };

const scripts = new Map();
const endings = [];

/**
 * The profile's pages reach the server through `proxy`. `tab` is kept from test to test, as a load is what costs.
 * `otherwise` is the model's reply where there is no script.
 */
export const stage = {};

export function pageTest(name, run) {
  test(name, { skip: noBrowser }, run);
}

/** A test that needs what only Chromium's driver has, such as its own protocol, permissions or emulated media. */
export function chromiumTest(name, run) {
  if (!isFirefox) pageTest(name, run);
}

before(async () => {
  if (noBrowser) return;
  const dataDir = makeTree();
  const cwd = makeTree(FILES);
  stage.home = makeTree();
  writeStoredSessions(dataDir, makeTree());
  stage.model = await startModelServer(answer);
  await Promise.all([
    launchBrowser().then((browser) => Object.assign(stage, { browser })),
    startServe({ model: stage.model, dataDir, cwd, args: ['--vision'], env: { HOME: stage.home } }).then((serve) =>
      Object.assign(stage, { serve }),
    ),
  ]);
  stage.client = stage.serve.connect();
  stage.proxy = await startProxy(stage.serve.port);
  stage.link = stage.proxy.address(stage.serve.link);
  const options = {
    viewport: VIEWPORT,
    permissions: isFirefox ? [] : ['clipboard-read', 'clipboard-write', 'notifications'],
  };
  Object.assign(stage, await newProfile(stage.browser, options), { requested: [] });
  stage.context.on('request', (request) => stage.requested.push(request.url()));
  stage.tab = new Tab(await stage.context.newPage());
  await stage.tab.page.goto(stage.link);
});

afterEach(async () => {
  if (noBrowser) return;
  // A test that failed may have left the connection down or a dialog open, which would fail all that follow.
  stage.proxy.resume();
  await stage.tab.page.keyboard.press('Escape');
  for (const end of endings.splice(0)) await end();
  assert.deepEqual(stage.problems.splice(0), []);
  const { origin } = new URL(stage.link);
  const foreign = stage.requested.splice(0).filter((url) => !url.startsWith(`${origin}/`));
  assert.deepEqual(foreign, []);
});

after(async () => {
  await stage.browser?.close();
  await stage.proxy?.close();
  await stage.serve?.stop();
  await stage.model?.close();
});

function promptOf({ messages }) {
  // A tool's images follow its result in a message of the user's.
  const isToolImage = (index) =>
    messages[index - 1]?.role === 'tool' && /image_url/.test(JSON.stringify(messages[index]));
  const { content } = messages.findLast(({ role }, index) => role === 'user' && !isToolImage(index));
  return typeof content === 'string' ? content : content.map(({ text = '' }) => text).join('');
}

function answer(request) {
  return scripts.get(promptOf(request))?.shift() ?? stage.otherwise ?? 'Done.';
}

/** The model's replies to this prompt, in order. Gives the prompt back. */
export function script(prompt, ...replies) {
  scripts.set(prompt, replies);
  return prompt;
}

/** A reply that runs these commands. */
export function run(...commands) {
  return { calls: commands.map((command) => ({ name: 'bash', args: { command } })) };
}

/** The server's sessions in one folder. */
export async function sessionsIn(root) {
  const { sessions } = await stage.client.request('session.list', {});
  return sessions.filter((session) => session.root === root);
}

/** Cuts the shared tab's connection, until `reconnect`. */
export async function disconnect() {
  stage.proxy.suspend();
  await stage.tab.sees('Reconnecting');
}

/** Resolves once the shared tab is connected, and the server has read whatever the tab had held back. */
export async function reconnect() {
  const { page } = stage.tab;
  stage.proxy.resume();
  await page.evaluate(() => dispatchEvent(new Event('online')));
  await page.getByText('Reconnecting').waitFor({ state: 'detached' });
  const title = `Reconnected ${randomUUID()}`;
  await createSession({ title });
  await stage.tab.sees(title);
}

export function timesAsked(prompt) {
  return stage.model.requests.filter((request) => promptOf(request) === prompt).length;
}

/** `wait` holds a scripted reply until `open` is called, or the test ends. */
export function gate() {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  endings.push(open);
  return { wait: () => opened, open };
}

/** Gives the shared tab another size, until the test ends. */
export async function resize(width, height) {
  endings.push(() => stage.tab.page.setViewportSize(VIEWPORT));
  await stage.tab.page.setViewportSize({ width, height });
  await stage.tab.settled();
}

export function atEnd(end) {
  endings.push(end);
}

export async function createSession({ root = stage.serve.cwd, permissionMode = 'ask', title } = {}) {
  return (await stage.client.request('session.create', { root, permissionMode, title })).sessionId;
}

/** A new session, open in the shared tab. */
export async function openSession(options) {
  const sessionId = await createSession(options);
  await stage.tab.open(sessionId);
  await stage.tab.sees(/What should change in/);
  await stage.tab.page.locator('textarea:focus').waitFor();
  return { tab: stage.tab, page: stage.tab.page, sessionId };
}

/** Another tab of the same profile, or with `options`, of a new one. It is closed when the test ends. */
export async function newTab(url, options) {
  const profile = options ? await newProfile(stage.browser, options) : stage;
  const page = await profile.context.newPage();
  atEnd(async () => {
    await (options ? profile.context : page).close();
    assert.deepEqual(profile.problems, []);
  });
  await page.goto(url);
  return new Tab(page);
}
