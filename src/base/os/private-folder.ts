// Folders that only this user can enter: the check of one, and the one for Underpin's temporary files.
import { lstatSync, mkdirSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { statOf, throughLinksIfPossible } from './paths.js';

/**
 * Whether a folder is this user's, and others can neither enter it nor put another in its place. Windows has no such
 * modes, and keeps a user's profile private.
 */
export function isPrivateFolder(folder: string): boolean {
  const stats = lstatSync(folder, { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return false;
  if (process.platform === 'win32') return true;
  const user = process.geteuid?.();
  const parent = statSync(dirname(folder));
  const isOpenToAll = (parent.mode & 0o1002) === 0o002;
  return stats.uid === user && (stats.mode & 0o077) === 0 && [user, 0].includes(parent.uid) && !isOpenToAll;
}

/** Where Underpin keeps temporary files that hold a user's data. They share one folder so that a sandbox can hide them all. */
export function privateFolderIn(shared = tmpdir()): string {
  return join(throughLinksIfPossible(shared), `underpin-${process.getuid?.() ?? 'private'}`);
}

/**
 * Makes that folder, and returns it. If another user has taken its name, `shared` itself must serve, and no sandbox starts.
 * So what goes in it needs a random name and a private mode all the same.
 */
export function makePrivateFolderIn(shared = tmpdir()): string {
  const folder = privateFolderIn(shared);
  try {
    mkdirSync(folder, { mode: 0o700 });
  } catch {
    // It exists, or the caller meets the same failure in `shared`.
  }
  return statOf(folder) && isPrivateFolder(folder) ? folder : shared;
}
