// What a tree's copy records of one folder.
import type { BytePath } from '../../../base/os/byte-path.js';
import { tolerating } from '../../../base/runtime/system-error.js';
import { STAGING_PREFIX } from '../apply/journal.js';
import { entriesAt, type Tree } from '../tree.js';
import { NO_ACCESS } from './contents.js';

/** The numbers in a file's row, after the first four of its stamp. `Block` is a block's position, or a `Source`. */
export const Row = { IsSettled: 4, Mode: 5, Block: 6, Offset: 7, Length: 8 } as const;
export const ROW_LENGTH = 9;

/** Where a content is that is in no block. `Packs` counts down, and `Offset` is then the place in that pack's index. */
export const Source = { None: -1, ViewBase: -2, Packs: -3 } as const;

export interface CopiedFolder {
  /** The files and links. Each name ends with NUL. */
  names: BytePath;
  rows: Float64Array;
  subfolders: BytePath[];
  /** The entries that are on disk and not in the copy, or undefined if the folder could not be listed. */
  others: BytePath[] | undefined;
  mode: number;
  /** The folder's own ctime, or `NaN` if it had only just changed. */
  ctimeMs: number;
  bytes: number;
  /** Some file was read so soon after a change that its stamp does not prove it unchanged. */
  isUnsettled: boolean;
}

export function namesIn({ names }: { names: BytePath }): BytePath[] {
  return names.split('\0').slice(0, -1);
}

export function rowAt(rows: Float64Array, index: number): Float64Array {
  return rows.subarray(index * ROW_LENGTH, (index + 1) * ROW_LENGTH);
}

export function hasFile(folder: CopiedFolder | undefined, name: BytePath): boolean {
  return folder?.names.includes(`${name}\0`) === true && `\0${folder.names}`.includes(`\0${name}\0`);
}

export function othersIn(
  tree: Tree,
  listed: { path: BytePath; names: BytePath; subfolders: BytePath[] },
): BytePath[] | undefined {
  const copied = new Set([...namesIn(listed), ...listed.subfolders]);
  const isOther = (name: BytePath): boolean => !copied.has(name) && !name.startsWith(STAGING_PREFIX);
  return tolerating(NO_ACCESS, () => (tree.folder(listed.path) ? entriesAt(tree.root + listed.path) : []))?.filter(
    isOther,
  );
}
