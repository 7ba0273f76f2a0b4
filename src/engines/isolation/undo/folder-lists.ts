// Lists the folders of a tree in which something may have changed, with the entries that git would not ignore. A
// workspace knows them without a walk. The walk is for a tree that has none, and for the parts that it does not list.
import type { BytePath } from '../../../base/os/byte-path.js';
import { STAMP_LENGTH } from '../../../base/os/file-stamp.js';
import type { Cancellation } from '../../../base/runtime/cancellation.js';
import { tolerating } from '../../../base/runtime/system-error.js';
import type { StampedFolder, TreeCursor, TreeIndex } from '../../files/tree-index.js';
import { withoutVirtualenv } from '../../files/virtualenv.js';
import { STAGING_PREFIX } from '../apply/journal.js';
import { IgnoredFiles } from '../git/ignored-files.js';
import { enclosingRepository } from '../git/repository.js';
import { foldersAbove, isFolderPath, statsAt, type Tree } from '../tree.js';
import { NO_ACCESS } from './contents.js';

export class FolderLists {
  private readonly closed: BytePath[];
  private cursor: TreeCursor | undefined;
  /** The folders with an `.ignore` file. That hides files from searches, and so from the workspace, but not from git. */
  private readonly hiding = new Set<BytePath>();

  /** The folders in `closed` are never entered. */
  constructor(closed: BytePath[]) {
    this.closed = closed;
  }

  /** Yields each folder before those in it. A later call leaves out what the workspace knows to be unchanged since. */
  async *list(tree: Tree, index: TreeIndex | undefined, cancellation: Cancellation): AsyncGenerator<StampedFolder[]> {
    const answer = await index?.ask('stamps', { root: tree.root, since: this.cursor }, cancellation);
    if (!this.cursor && isHiddenFromAbove(tree)) this.hiding.add('');
    this.cursor = answer?.cursor;
    if (!answer) return yield* this.walk(tree, [''], cancellation);
    for (const path of this.hiding) if (path !== '' && !hasIgnoreFile(tree.root + path)) this.hiding.delete(path);
    for (const { path, hasIgnoreFile } of answer.folders) if (hasIgnoreFile) this.hiding.add(path);
    const isShown = ({ path }: StampedFolder) =>
      !this.hiding.has(path) && !this.isBelowHiding(path) && !this.isClosed(path);
    const folders = answer.folders.filter(isShown);
    for (const folder of folders)
      folder.subfolders = folder.subfolders.filter((name) => !this.isClosed(folder.path + name));
    yield folders;
    const tops = [...this.hiding].filter((path) => !this.isBelowHiding(path));
    if (tops.length > 0) yield* this.walk(tree, tops, cancellation);
  }

  /** Makes the next call list every folder. */
  reset(): void {
    this.cursor = undefined;
  }

  private isClosed(path: BytePath): boolean {
    return path.includes(STAGING_PREFIX) || this.closed.some((folder) => path.startsWith(folder));
  }

  private isBelowHiding(path: BytePath): boolean {
    return this.hiding.size > 0 && foldersAbove(path).some((folder) => this.hiding.has(folder));
  }

  private async *walk(tree: Tree, tops: BytePath[], cancellation: Cancellation): AsyncGenerator<StampedFolder[]> {
    const ignored = new IgnoredFiles(tree, tree, cancellation);
    const paths: BytePath[] = [];
    for (const top of tops) if (top === '' || !(this.isClosed(top) || (await ignored.has(top)))) paths.push(top);
    for (const path of paths) {
      const all = tolerating(NO_ACCESS, () => tree.names(path)) ?? [];
      const [names, subfolders]: BytePath[][] = [[], []];
      for (const name of withoutVirtualenv({ names: all, types: [] }).names.sort()) {
        if (name === 'node_modules/' || (await ignored.has(path + name))) continue;
        if (isFolderPath(name) && this.isClosed(path + name)) continue;
        (isFolderPath(name) ? subfolders : names).push(name);
      }
      for (const name of subfolders) paths.push(path + name);
      const stamps = new Float64Array(names.length * STAMP_LENGTH).fill(Number.NaN);
      yield [{ path, names: names.map((name) => `${name}\0`).join(''), stamps, subfolders, ctimeMs: Number.NaN }];
      await cancellation.yieldOrThrow();
    }
  }
}

function hasIgnoreFile(folder: BytePath): boolean {
  return tolerating(NO_ACCESS, () => statsAt(`${folder}.ignore`)) !== undefined;
}

function isHiddenFromAbove({ root }: Tree): boolean {
  const top = enclosingRepository(root)?.worktree ?? root;
  return foldersAbove(root.slice(top.length)).some((folder) => hasIgnoreFile(top + folder));
}
