// Lists the folders of a tree in which something may have changed, with the entries that git would not ignore. A
// workspace knows them without a walk. The walk is for a tree that has none, and for the parts that it does not list.
import type { BytePath } from '../../../base/os/byte-path.js';
import { STAMP_LENGTH } from '../../../base/os/file-stamp.js';
import type { Cancellation } from '../../../base/runtime/cancellation.js';
import { tolerating } from '../../../base/runtime/system-error.js';
import type { StampedFolder, TreeCursor, TreeIndex } from '../../files/tree-index.js';
import { isVirtualenv } from '../../files/virtualenv.js';
import { STAGING_PREFIX } from '../apply/journal.js';
import { IgnoredFiles } from '../git/ignored-files.js';
import { enclosingRepository } from '../git/repository.js';
import { foldersAbove, isFolderPath, statsAt, type Tree } from '../tree.js';
import { NO_ACCESS } from './contents.js';
import { type CopiedFolder, ROW_LENGTH } from './copied-folder.js';

const PACKAGES = 'node_modules/';

export class FolderLists {
  private readonly closed: BytePath[];
  private readonly copied: ReadonlyMap<BytePath, CopiedFolder>;
  private cursor: TreeCursor | undefined;
  /** The virtualenvs, and the folders with an `.ignore` file. They hide files from the workspace, but not from git. */
  private readonly hiding = new Set<BytePath>();
  /** The folders that have a `node_modules`, which the workspace never lists, and whether that is to be covered. */
  private readonly withPackages = new Map<BytePath, boolean>();

  /** The folders in `closed` are never entered. */
  constructor(copied: FolderLists['copied'], closed: BytePath[]) {
    this.copied = copied;
    this.closed = closed;
  }

  /** Yields each folder before those in it. It leaves out what the workspace knows to be as in the copy, or at the last call. */
  async *list(tree: Tree, index: TreeIndex | undefined, cancellation: Cancellation): AsyncGenerator<StampedFolder[]> {
    const known = { rowLength: ROW_LENGTH, at: (path: BytePath) => this.knownAt(path) };
    const answer = await index?.ask('stamps', { root: tree.root, since: this.cursor, known }, cancellation);
    if (!this.cursor && isHiddenFromAbove(tree)) this.hiding.add('');
    this.cursor = answer?.cursor;
    if (!answer) return yield* this.walk(tree, [''], cancellation);
    for (const path of this.hiding)
      if (path !== '' && !hasIgnoreFile(tree.root + path) && !isVirtualenv(tree.root + path)) this.hiding.delete(path);
    for (const { path, names, subfolders, hasIgnoreFile } of answer.folders) {
      const isEmpty = path !== '' && names === '' && subfolders.length === 0;
      if (hasIgnoreFile || (isEmpty && isVirtualenv(tree.root + path))) this.hiding.add(path);
    }
    const isShown = ({ path }: StampedFolder) =>
      !this.hiding.has(path) && !this.isBelowHiding(path) && !this.isClosed(path);
    const folders = answer.folders.filter(isShown);
    if (folders.length > 0 && !this.judgePackages(tree, folders, cancellation)) {
      this.reset();
      return yield* this.list(tree, index, cancellation);
    }
    for (const folder of folders) {
      const all = this.withPackages.get(folder.path) ? [...folder.subfolders, PACKAGES] : folder.subfolders;
      folder.subfolders = all.filter((name) => !this.isClosed(folder.path + name));
    }
    yield folders;
    const packages = [...this.withPackages].flatMap(([path, isCovered]) => (isCovered ? path + PACKAGES : []));
    const tops = [...this.hiding, ...packages].filter((path) => !this.isBelowHiding(path));
    if (tops.length > 0) yield* this.walk(tree, tops, cancellation);
  }

  /** Returns another, which goes on from where this one is. */
  fork(): FolderLists {
    const fork = new FolderLists(this.copied, this.closed);
    fork.cursor = this.cursor;
    for (const path of this.hiding) fork.hiding.add(path);
    for (const [path, isCovered] of this.withPackages) fork.withPackages.set(path, isCovered);
    return fork;
  }

  /** Makes the next call look at every folder. */
  reset(): void {
    this.cursor = undefined;
  }

  /** Finds which `node_modules` git does not ignore. Returns false if that has changed in a folder that is not listed. */
  private judgePackages(tree: Tree, listed: StampedFolder[], cancellation: Cancellation): boolean {
    const paths = new Set(listed.map(({ path }) => path));
    let ignored: IgnoredFiles | undefined;
    let isCurrent = true;
    for (const path of new Set([...paths, ...this.withPackages.keys()])) {
      const isThere = tolerating(NO_ACCESS, () => statsAt(tree.root + path + PACKAGES.slice(0, -1)))?.isDirectory();
      const wasCovered = this.withPackages.get(path);
      this.withPackages.delete(path);
      if (!isThere) continue;
      ignored ??= new IgnoredFiles(tree, tree, cancellation);
      const isCovered = !ignored.hasNow(path + PACKAGES);
      this.withPackages.set(path, isCovered);
      isCurrent &&= paths.has(path) || isCovered === wasCovered;
    }
    return isCurrent;
  }

  /** The copy's record of a folder, unless the folder must be listed even if it has not changed. */
  private knownAt(path: BytePath): CopiedFolder | undefined {
    const folder = this.copied.get(path);
    const mayHavePackages = folder?.others?.includes(PACKAGES) !== false || folder.subfolders.includes(PACKAGES);
    // The workspace shows a virtualenv as empty.
    return mayHavePackages || folder.isUnsettled || folder.rows.length + folder.subfolders.length === 0
      ? undefined
      : folder;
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
    for (const top of tops) if (top === '' || !(this.isClosed(top) || ignored.hasNow(top))) paths.push(top);
    for (const path of paths) {
      const all = tolerating(NO_ACCESS, () => tree.names(path)) ?? [];
      const [names, subfolders]: BytePath[][] = [[], []];
      for (const name of all.sort()) {
        if (ignored.hasNow(path + name)) continue;
        if (isFolderPath(name) && this.isClosed(path + name)) continue;
        (isFolderPath(name) ? subfolders : names).push(name);
      }
      for (const name of subfolders) paths.push(path + name);
      const stamps = new Float64Array(names.length * STAMP_LENGTH).fill(Number.NaN);
      yield [{ path, names: names.map((name) => `${name}\0`).join(''), stamps, subfolders }];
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
