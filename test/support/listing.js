import { FileType, glob } from '../../dist/index.js';
import { git } from './tree.js';

export const pathsOf = ({ matches }) => matches.map(({ path }) => path);

export const inByteOrder = (paths) => paths.toSorted((a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b)));

/** For `makeTree`. */
export const emptyFiles = (paths) => Object.fromEntries(paths.map((path) => [path, '']));

/** Every file that the walker keeps, hidden ones too. */
export async function walkedFiles(path, options = {}) {
  return pathsOf(await glob({ pattern: '*', path, hidden: true, fileType: FileType.File, ...options }));
}

/** Every untracked file that git does not ignore. */
export function filesByGit(folder) {
  return inByteOrder(git(folder, 'ls-files', '-z', '--others', '--exclude-standard').split('\0').slice(0, -1));
}
