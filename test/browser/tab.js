import { isFirefox } from '../support/browser.js';

/** A page, driven by what a user sees. */
export class Tab {
  constructor(page) {
    this.page = page;
    this.field = page.getByRole('textbox', { name: 'Message' });
    this.log = page.getByRole('log');
    this.request = page.getByRole('region', { name: 'Permission request' });
    this.sidebar = page.getByRole('navigation', { name: 'Sessions' });
    this.dialog = page.getByRole('dialog');
  }

  async open(sessionId) {
    await this.page.evaluate((id) => (location.hash = `session=${id}`), sessionId);
    await this.page.locator(`a[aria-current][href$="${sessionId}"]`).waitFor();
  }

  get sessionId() {
    return new URLSearchParams(new URL(this.page.url()).hash.slice(1)).get('session');
  }

  button(name) {
    return this.page.getByRole('button', { name, exact: true });
  }

  /** Answers a request as soon as its buttons are enabled. Playwright would look again only after half a second. */
  async answer(name) {
    await this.button(name).evaluate(async (button) => {
      while (button.disabled && button.isConnected) await new Promise(requestAnimationFrame);
    });
    await this.button(name).click();
  }

  /** Chooses from the session's menu. */
  async choose(action) {
    await this.button('Session actions').click();
    await this.button(action).click();
  }

  /** A tool call's card, by the start of its summary. */
  card(summary) {
    return this.page.locator('.card', { has: this.page.getByRole('button', { name: summary }) });
  }

  /** A message in the server's queue, by its text. */
  queued(hasText) {
    return this.page.getByRole('list', { name: 'Queued messages' }).getByRole('listitem').filter({ hasText });
  }

  /** Replaces a field's text. In Firefox, Playwright's own way sets the value by script, which React does not notice. */
  async fill(text, field = this.field) {
    if (!isFirefox) return field.fill(text);
    await field.selectText();
    await field.evaluate((_, typed) => document.execCommand('insertText', false, typed), text);
  }

  async send(text) {
    await this.fill(text);
    await this.page.locator('[aria-label=Send]:enabled').waitFor();
    await this.field.press('Enter');
  }

  /** Playwright would match a string in any case, and find "Red" in "Stored". */
  sees(text) {
    const pattern = typeof text === 'string' ? new RegExp(text.replace(/[^\w ]/g, '\\$&')) : text;
    return this.page.getByText(pattern).first().waitFor();
  }

  /** Waits for the reply, and then for the end of its turn. */
  async finishes(reply) {
    await this.log.getByText(reply).first().waitFor();
    await this.button('Send').waitFor();
  }

  /** The texts of the user's messages and the replies. */
  async messages() {
    return (await this.log.getByRole('article').allTextContents()).map((text) => text.trim());
  }

  /** Holds back the page's requests that match, as a stalled connection does. Returns a function that lets them go. */
  async stall(pattern = /./) {
    const release = await this.page.evaluateHandle((wanted) => {
      const { send } = WebSocket.prototype;
      const held = [];
      WebSocket.prototype.send = function (text) {
        if (wanted.test(text)) held.push(() => send.call(this, text));
        else send.call(this, text);
      };
      return () => {
        WebSocket.prototype.send = send;
        for (const sendNow of held) sendNow();
      };
    }, pattern);
    return () => release.evaluate((letGo) => letGo());
  }

  /** Resolves once what has come so far is painted. */
  settled() {
    return this.page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
  }
}
