// The pool job that makes the records of folders for a tree's first copy: all but their files' contents.
import type { BytePath } from '../../../base/os/byte-path.js';
import { fileReader } from '../../../base/os/file-reader.js';
import { isSettled, Stamp } from '../../../base/os/file-stamp.js';
import { checkpoint } from '../../../base/runtime/checkpoint.js';
import { tolerating } from '../../../base/runtime/system-error.js';
import type { StampedFolder } from '../../files/tree-index.js';
import { Tree } from '../tree.js';
import { isFileMode, isLinkMode, MAX_FILE_BYTES, NO_ACCESS } from './contents.js';
import { type CopiedFolder, namesIn, othersIn, ROW_LENGTH, Row, Source } from './copied-folder.js';

const UNREACHABLE = [...NO_ACCESS, 'ENOENT', 'ENOTDIR'];

export type ListedFolder = Pick<StampedFolder, 'path' | 'names' | 'subfolders'>;
/** For each folder, unless it has gone. */
export type Survey = ((CopiedFolder & { inode: number }) | undefined)[];

export function start(root: string): (folders: ListedFolder[]) => Survey {
  return (folders) => {
    const tree = new Tree(root);
    return folders.map((listed) => survey(tree, listed));
  };
}

function survey(tree: Tree, listed: ListedFolder): Survey[number] {
  checkpoint();
  const { path, subfolders } = listed;
  const readAt = Date.now();
  const stats = tolerating(NO_ACCESS, () => tree.folder(path));
  if (!stats) return undefined;
  const names = namesIn(listed);
  const rows = new Float64Array(names.length * ROW_LENGTH);
  const found: BytePath[] = [];
  let [bytes, isUnsettled] = [0, false];
  const handle = tolerating(UNREACHABLE, () => fileReader().openFolder(tree.root + path));
  try {
    for (const name of names) {
      const at = found.length * ROW_LENGTH;
      const mode = tolerating(UNREACHABLE, () => handle?.stamp(name, rows, at)) ?? 0;
      if (!isFileMode(mode) && !isLinkMode(mode)) continue;
      found.push(name);
      rows[at + Row.IsSettled] = Number(isSettled(rows[at + Stamp.Ctime], readAt));
      rows[at + Row.Mode] = mode;
      rows[at + Row.Block] = Source.None;
      isUnsettled ||= !rows[at + Row.IsSettled];
      if (rows[at + Stamp.Size] <= MAX_FILE_BYTES) bytes += rows[at + Stamp.Size];
    }
  } finally {
    handle?.close();
  }
  const isWhole = found.length === names.length;
  return {
    names: isWhole ? listed.names : found.map((name) => `${name}\0`).join(''),
    rows: isWhole ? rows : rows.slice(0, found.length * ROW_LENGTH),
    subfolders,
    others: othersIn(tree, listed),
    mode: stats.mode,
    ctimeMs: isSettled(stats.ctimeMs, readAt) ? stats.ctimeMs : Number.NaN,
    bytes,
    isUnsettled,
    inode: stats.ino,
  };
}
