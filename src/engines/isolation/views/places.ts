// Where a view and its store may go.

import { existsSync, lstatSync, readdirSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { viewsFolder } from '../../../base/os/app-folders.js';
import { toText } from '../../../base/os/byte-path.js';
import { isWithin, realPathOf } from '../../../base/os/paths.js';
import { makePrivateFolderIn } from '../../../base/os/private-folder.js';
import { mountOf } from '../../../base/os/volumes.js';
import { quoted, UnderpinError } from '../../../base/runtime/errors.js';
import { ifPresent } from '../../../base/runtime/system-error.js';
import { resolveFolder } from '../../files/search-root.js';
import type { Backend } from '../backends/backend.js';
import { enclosingRepository } from '../git/repository.js';
import { Tree } from '../tree.js';

export function resolveOriginal(given: string): string {
  return resolve(toText(resolveFolder(given).folder));
}

/** Returns the git worktree that holds a folder, or else the folder. Git in a view in there would find the original. */
export function worktreeAround(original: string): string {
  const repository = enclosingRepository(new Tree(original).root);
  return repository ? resolve(toText(repository.worktree)) : original;
}

export function checkPlace(original: string, path: string): void {
  const refuse = (fault: string): never => {
    throw new UnderpinError('INVALID_ARGUMENT', `A view cannot be made at ${quoted(path)}, which ${fault}`);
  };
  if (isWithin(path, original)) refuse(`is inside its original, ${quoted(original)}`);
  if (isWithin(path, worktreeAround(original))) refuse(`is inside the repository of its original, ${quoted(original)}`);
  const stats = ifPresent(() => lstatSync(path));
  if (stats && !stats.isDirectory()) refuse('is not a folder');
  if (stats && readdirSync(path).length > 0) refuse('is not empty');
}

export function areOnOneVolume(a: string, b: string): boolean {
  return volumeOf(a) === volumeOf(b);
}

function volumeOf(path: string): string | number {
  const isKnown = existsSync(path) || dirname(path) === path;
  return mountOf(path)?.device ?? (isKnown ? statSync(path).dev : volumeOf(dirname(path)));
}

function sharedFolders(): string[] {
  return [viewsFolder(), makePrivateFolderIn()].map(realPathOf);
}

/**
 * Chooses the view's store.
 * It goes beside the view, unless that path has a colon, which fuse-overlayfs cannot take.
 */
export function storeFor(backend: Backend, original: string, path: string, id: string): string {
  const isFit = (folder: string): boolean => !folder.includes(':') && !isWithin(folder, original);
  const elsewhere = backend.baseline === 'live' ? [dirname(path), ...sharedFolders()].find(isFit) : undefined;
  return join(elsewhere ?? dirname(path), `.underpin-${id}`);
}

/** Chooses a path for a view. It keeps the original's name, which build tools often take for the project's. */
export function choosePlace(backend: Backend, original: string, id: string): string | undefined {
  const worktree = worktreeAround(original);
  const [data, temporary] = sharedFolders();
  const folders = backend.sharesBlocks ? [data, dirname(worktree), temporary] : [data, temporary];
  const folder = folders.find(
    (each) => !isWithin(each, worktree) && (!backend.sharesBlocks || areOnOneVolume(each, original)),
  );
  return folder && join(folder, `${folder === data ? '' : '.'}underpin-view-${id}`, basename(original) || 'root');
}

export function folderIdentity(path: string): string | undefined {
  const stats = ifPresent(() => lstatSync(path, { bigint: true }));
  return stats && `${stats.ino}:${stats.birthtimeNs}`;
}
