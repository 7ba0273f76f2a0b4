// Opens a link that holds a secret in the user's browser. Other users can read a program's arguments, so the browser is
// given a private file that leads on to the link. Only `BROWSER` and Linux's way have been run.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { quoted, systemErrorCode } from '../runtime/errors.js';
import { describeSystemError } from '../runtime/system-error.js';
import { makePrivateFolderIn } from './private-folder.js';

/** How long the file is kept, for a browser that has yet to start. */
const KEEP_MS = 120_000;

const OPENERS: Partial<Record<NodeJS.Platform, string[]>> = {
  darwin: ['open'],
  win32: [join(process.env.SystemRoot ?? 'C:\\Windows', 'System32', 'rundll32.exe'), 'url.dll,FileProtocolHandler'],
};

/** Resolves when the opener ends, which may be only when the browser does. Rejects with the cause if it fails. */
export async function openInBrowser(link: string): Promise<void> {
  const { BROWSER } = process.env;
  const [program, ...args] = BROWSER ? [BROWSER] : (OPENERS[process.platform] ?? ['xdg-open']);
  // The browser outlives this process, and a Ctrl-C in its terminal.
  const opener = spawn(program, [...args, writeRedirect(link)], { stdio: 'ignore', detached: true });
  opener.unref();
  const [status] = await once(opener, 'exit').catch((error) => {
    throw new Error(`${quoted(program)} cannot be started: ${describeSystemError(systemErrorCode(error))}`);
  });
  if (status) throw new Error(`${quoted(program)} ended with status ${status}`);
}

/** Writes a page that leads to the link, and returns its address. */
function writeRedirect(link: string): string {
  // A browser that is a snap, as Ubuntu's is, can read neither the temporary folder nor a hidden one.
  const snaps = join(homedir(), 'snap');
  const folder = mkdtempSync(join(makePrivateFolderIn(existsSync(snaps) ? snaps : tmpdir()), 'underpin-open-'));
  const remove = () => rmSync(folder, { recursive: true, force: true });
  process.once('exit', remove);
  setTimeout(remove, KEEP_MS).unref();
  const file = join(folder, 'open.html');
  const target = link.replace(/[&"<]/g, (sign) => `&#${sign.charCodeAt(0)};`);
  const refresh = `<meta http-equiv="refresh" content="0;url=${target}">`;
  writeFileSync(file, `<!doctype html><title>Underpin</title>${refresh}<a href="${target}">Open Underpin</a>\n`, {
    mode: 0o600,
  });
  return pathToFileURL(file).href;
}
