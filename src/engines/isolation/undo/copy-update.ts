// Brings a tree's copy up to date with some of its folders, and finds what has changed in them.
import type { Stats } from 'node:fs';
import type { BytePath } from '../../../base/os/byte-path.js';
import { isSettled, STAMP_LENGTH, Stamp, sameStamp, writeStamp } from '../../../base/os/file-stamp.js';
import { entryStamper } from '../../../base/os/folder-stamps.js';
import { BACKDATES_BIRTH } from '../../../base/os/platform.js';
import type { Cancellation } from '../../../base/runtime/cancellation.js';
import { tolerating } from '../../../base/runtime/system-error.js';
import type { StampedFolder } from '../../files/tree-index.js';
import { IgnoredFiles } from '../git/ignored-files.js';
import { foldersAbove, isFolderPath, isGitName, nameOf, parentFolderOf, type Tree, type Version } from '../tree.js';
import { type Entry, keptContentOf, MAX_FILE_BYTES, NO_ACCESS } from './contents.js';
import { type CopiedFolder, namesIn, othersIn, ROW_LENGTH, Row, rowAt, Source } from './copied-folder.js';
import { type CopyStore, checkLimits, type FolderUpdates } from './copy-store.js';

/** Several ticks of the clock that stamps files. */
const LATE_MARGIN_MS = 50;

/** A file's change, or a folder's if the path ends with `/`. */
export interface FoundChange {
  path: BytePath;
  before?: Entry;
  after?: Entry;
  /** No earlier than the change. */
  ctimeMs: number;
  /** For a file with one name, which was at no path of the copy: when it was made, if that is known. */
  birthMs?: number;
}

/** A file that must be read, and the row that is to take it. */
interface Unread {
  path: BytePath;
  version: Version;
  row: Float64Array;
  old: Float64Array | undefined;
  /** It was there before, outside the copy, so it is not new, and what it held is unknown. */
  wasLeftOut: boolean;
}

export class CopyUpdate {
  readonly changes: FoundChange[] = [];
  /** The entries outside the copy that came or went, and those that a change of the ignore rules brought into it. */
  readonly ignored: BytePath[] = [];
  readonly folders: FolderUpdates = new Map();
  private readonly store: CopyStore;
  private readonly tree: Tree;
  private readonly unread: Unread[] = [];
  /** The inodes that the changed and removed files had. A new path with one of them is a rename. */
  private readonly formerInodes = new Set<number>();
  private readonly totals: CopyStore['totals'];
  private readonly stamp = new Float64Array(STAMP_LENGTH);
  private readonly startedAt = Date.now();
  private readonly cancellation: Cancellation;
  private ignoredFiles: IgnoredFiles | undefined;

  /** It must be made before the folders are listed. */
  constructor(store: CopyStore, tree: Tree, cancellation: Cancellation) {
    this.cancellation = cancellation;
    this.store = store;
    this.tree = tree;
    this.totals = { ...store.totals };
  }

  get unreadCount(): number {
    return this.unread.length;
  }

  /** Compares a folder with the copy by stamps alone, so that a tree that is too large is refused before it is read. */
  compare(listed: StampedFolder): void {
    const { path, subfolders } = listed;
    const old = this.store.folders.get(path);
    if (this.folders.has(path)) return;
    const hasSameNames = old?.names === listed.names && old.subfolders.join('') === subfolders.join('');
    // A walk takes no stamps, and the workspace none of links. This is several times quicker than a look at each file.
    if (hasSameNames && lacksStamp(listed.stamps))
      entryStamper()(this.tree.root + path, listed.names, listed.stamps, 0);
    const stats = this.folderStats(path);
    if (!stats && path === '') this.dropFolder(path);
    // It has gone since it was listed, and its parent's next listing will say so.
    if (!stats) return;
    const hasSameEntries = hasSameNames && old.ctimeMs === stats.ctimeMs;
    if (hasSameEntries && !old.isUnsettled && haveSameStamps(listed.stamps, old.rows)) return;

    const ctimeMs = isSettled(stats.ctimeMs, Date.now()) ? stats.ctimeMs : Number.NaN;
    const { others, ...whole } = hasSameEntries ? { ...listed, others: old.others } : this.withLateEntries(listed, old);
    const wasLeftOut = !old && this.wasLeftOut(path);
    const files = this.compareFiles(whole, old, wasLeftOut);
    this.put(path, { ...files, subfolders: whole.subfolders, others, mode: stats.mode, ctimeMs, isUnsettled: false });
    if (!wasLeftOut && old?.mode !== stats.mode)
      this.changes.push({
        path: path || './',
        before: old && { mode: old.mode },
        after: { mode: stats.mode },
        ctimeMs: stats.ctimeMs,
      });
    if (wasLeftOut || hasSameEntries) return;
    const kept = new Set(whole.subfolders);
    for (const name of old?.subfolders ?? []) if (!kept.has(name)) this.dropFolder(path + name);
    this.compareOthers(path, old, others);
  }

  /** Looks again at the folders whose files may have changed under the same stamp. */
  compareUnsettled(): void {
    for (const path of this.store.unsettled) {
      const folder = this.store.folders.get(path) as CopiedFolder;
      if (this.folders.has(path) || this.holdsSameContents(path, folder)) continue;
      const { names, rows, subfolders } = folder;
      const stamps = new Float64Array((rows.length / ROW_LENGTH) * STAMP_LENGTH);
      for (let index = 0; index < rows.length / ROW_LENGTH; index++)
        stamps.set(rowAt(rows, index).subarray(0, Stamp.Links), index * STAMP_LENGTH);
      this.compare({ path, names, stamps, subfolders });
    }
  }

  /** Reads the files whose stamps differ. The changes are whole once it resolves. */
  async read(): Promise<void> {
    const { cancellation } = this;
    for (const { old } of this.unread) if (old) this.formerInodes.add(old[Stamp.Inode]);
    try {
      for (const file of this.unread) {
        const full = this.readFile(file);
        if (full) await full;
        if (cancellation.turnIsOver) await cancellation.yieldOrThrow();
      }
    } finally {
      await this.store.contents.flush();
    }
  }

  /** Compares a folder's unsettled files with the disk, and marks those whose stamps can now be trusted. */
  private holdsSameContents(path: BytePath, folder: CopiedFolder): boolean {
    const { rows } = folder;
    const names = namesIn(folder);
    let isUnsettled = false;
    for (let index = 0; index < names.length; index++) {
      if (rows[index * ROW_LENGTH + Row.IsSettled]) continue;
      const [row, readAt, version] = [rowAt(rows, index), Date.now(), this.versionOf(path + names[index])];
      if (!version) return false;
      writeStamp(version.stats, this.stamp, 0);
      if (!sameStamp(row, 0, this.stamp, 0)) return false;
      const [kept, content] = [this.store.read(path + names[index], row), keptContentOf(version)];
      if (kept && content ? !kept.equals(content) : kept !== content) return false;
      if (isSettled(version.stats.ctimeMs, readAt)) row[Row.IsSettled] = 1;
      else isUnsettled = true;
    }
    if (!isUnsettled) this.put(path, { ...folder, isUnsettled });
    return true;
  }

  /** Finds the entries that are not listed. One that was made since the listing must not pass for an ignored one. */
  private withLateEntries(listed: StampedFolder, old: CopiedFolder | undefined) {
    const [unlisted, known] = [othersIn(this.tree, listed), new Set(old?.others)];
    const late = new Set(
      unlisted?.filter((name) => !known.has(name) && !isGitName(name) && this.isLate(listed.path + name)),
    );
    if (late.size === 0) return { ...listed, others: unlisted };
    const files = [...late].filter((name) => !isFolderPath(name));
    const stamps = new Float64Array(listed.stamps.length + files.length * STAMP_LENGTH).fill(Number.NaN);
    stamps.set(listed.stamps);
    return {
      path: listed.path,
      names: listed.names + files.map((name) => `${name}\0`).join(''),
      stamps,
      // A new folder comes with the next listing.
      subfolders: [...listed.subfolders, ...(old?.subfolders.filter((name) => late.has(name)) ?? [])],
      others: unlisted?.filter((name) => !late.has(name)),
    };
  }

  private isLate(path: BytePath): boolean {
    const stats = isFolderPath(path) ? this.folderStats(path) : tolerating(NO_ACCESS, () => this.tree.stats(path));
    if (stats && stats.ctimeMs < this.startedAt - LATE_MARGIN_MS) return false;
    this.ignoredFiles ??= new IgnoredFiles(this.tree, this.tree, this.cancellation);
    return !this.ignoredFiles.hasNow(path);
  }

  private compareFiles(listed: StampedFolder, old: CopiedFolder | undefined, wasLeftOut: boolean) {
    const oldRows = new Map(old && namesIn(old).map((name, index) => [name, rowAt(old.rows, index)]));
    const oldOthers = new Set(old?.others);
    const rows = new Float64Array((listed.stamps.length / STAMP_LENGTH) * ROW_LENGTH);
    let [names, count, bytes] = ['', 0, 0];
    for (const [index, name] of namesIn(listed).entries()) {
      const [path, row, oldRow] = [listed.path + name, rowAt(rows, count), oldRows.get(name)];
      const isKnown = oldRow?.[Row.IsSettled] && sameStamp(oldRow, 0, listed.stamps, index * STAMP_LENGTH);
      const version = isKnown ? undefined : this.versionOf(path);
      if (!isKnown && !version) continue;
      if (!version || this.isUnchanged(oldRow, version.stats)) row.set(oldRow as Float64Array);
      else {
        row[Stamp.Size] = version.stats.size;
        const wasThere = wasLeftOut || oldOthers.has(name) || (old !== undefined && !old.others);
        this.unread.push({ path, version, row, old: oldRow, wasLeftOut: !oldRow && wasThere });
      }
      oldRows.delete(name);
      names += `${name}\0`;
      count++;
      if (row[Stamp.Size] <= MAX_FILE_BYTES) bytes += row[Stamp.Size];
    }
    for (const [name, row] of oldRows) this.dropFile(listed.path + name, row);
    return { names, rows: rows.subarray(0, count * ROW_LENGTH), bytes };
  }

  private readFile({ path, version, row, old, wasLeftOut }: Unread): Promise<void> | undefined {
    const { stats } = version;
    writeStamp(stats, row, 0);
    row[Row.IsSettled] = Number(isSettled(stats.ctimeMs, Date.now()));
    row[Row.Mode] = stats.mode;
    row[Row.Block] = Source.None;
    const folder = this.folders.get(parentFolderOf(path));
    if (folder && !row[Row.IsSettled]) folder.isUnsettled = true;
    const content = keptContentOf(version);
    const isSame = old && content && old[Row.Length] === content.length && this.store.read(path, old)?.equals(content);
    const isUnseen = old && !content && sameStamp(old, 0, row, 0);
    if (wasLeftOut) {
      if (this.store.folders.has(parentFolderOf(path))) this.ignored.push(path);
    } else if (!isUnseen && !(isSame && old[Row.Mode] === stats.mode)) {
      const birthMs = this.formerInodes.has(stats.ino) ? undefined : birthOf(stats);
      const { ctimeMs } = stats;
      this.changes.push({
        path,
        before: old && this.entryOf(path, old),
        after: this.entryOf(path, row),
        ctimeMs,
        birthMs,
      });
    }
    if (isSame || isUnseen) row.set(old.subarray(Row.Block), Row.Block);
    if (isSame || !content) return undefined;
    return this.store.contents.add(content, (block, offset) => row.set([block, offset, content.length], Row.Block));
  }

  /** A file that is no longer listed was deleted, or is ignored now. It may then have changed on its way out. */
  private dropFile(path: BytePath, old: Float64Array): void {
    const found = tolerating(NO_ACCESS, () => ({ version: this.tree.version(path) }));
    if (!found) return;
    const { version } = found;
    this.formerInodes.add(old[Stamp.Inode]);
    if (!version) this.changes.push({ path, before: this.entryOf(path, old), ctimeMs: this.timeOfRemoval(path) });
    else if (!this.isUnchanged(old, version.stats))
      this.unread.push({ path, version, row: new Float64Array(ROW_LENGTH), old, wasLeftOut: false });
  }

  private dropFolder(path: BytePath): void {
    const old = this.store.folders.get(path);
    if (!old) return;
    this.put(path, undefined);
    for (const [index, name] of namesIn(old).entries()) this.dropFile(path + name, rowAt(old.rows, index));
    for (const name of old.subfolders) this.dropFolder(path + name);
    if (tolerating(NO_ACCESS, () => this.tree.folder(path) === undefined) !== true) return;
    if (path !== '') this.changes.push({ path, before: { mode: old.mode }, ctimeMs: this.timeOfRemoval(path) });
    this.compareOthers(path, old, []);
  }

  private compareOthers(path: BytePath, old: CopiedFolder | undefined, others: BytePath[] | undefined): void {
    if (!others || (old && !old.others)) return;
    const known = new Set(old && [...namesIn(old), ...old.subfolders, ...(old.others ?? [])]);
    const now = this.folders.get(path);
    const present = new Set(now && [...namesIn(now), ...now.subfolders, ...others]);
    for (const name of others) if (!known.has(name)) this.ignored.push(path + name);
    for (const name of old?.others ?? []) if (!present.has(name)) this.ignored.push(path + name);
  }

  /** Whether a folder that is not in the copy was on disk at the last update. */
  private wasLeftOut(path: BytePath): boolean {
    if (path === '') return true;
    const parent = this.store.folders.get(parentFolderOf(path));
    if (!parent) return this.wasLeftOut(parentFolderOf(path));
    return parent.others?.includes(nameOf(path)) ?? true;
  }

  private put(path: BytePath, folder: CopiedFolder | undefined): void {
    const { totals } = this;
    const old = this.store.folders.get(path);
    this.folders.set(path, folder);
    totals.bytes += (folder?.bytes ?? 0) - (old?.bytes ?? 0);
    totals.files += ((folder?.rows.length ?? 0) - (old?.rows.length ?? 0)) / ROW_LENGTH;
    checkLimits(totals);
  }

  private isUnchanged(row: Float64Array | undefined, stats: Stats): boolean {
    writeStamp(stats, this.stamp, 0);
    return row?.[Row.IsSettled] === 1 && sameStamp(row, 0, this.stamp, 0);
  }

  private entryOf(path: BytePath, row: Float64Array): Entry {
    return { mode: row[Row.Mode], read: () => this.store.read(path, row) };
  }

  private timeOfRemoval(path: BytePath): number {
    const nearest = foldersAbove(path).findLast((folder) => this.folderStats(folder));
    return this.folderStats(nearest ?? '')?.ctimeMs ?? Date.now();
  }

  private folderStats(path: BytePath): Stats | undefined {
    return tolerating(NO_ACCESS, () => this.tree.folder(path));
  }

  private versionOf(path: BytePath): Version | undefined {
    return tolerating(NO_ACCESS, () => this.tree.version(path));
  }
}

function birthOf({ birthtimeMs, mtimeMs, nlink }: Stats): number | undefined {
  const isKnown = birthtimeMs > 0 && !(BACKDATES_BIRTH && birthtimeMs === mtimeMs);
  return isKnown && nlink === 1 ? birthtimeMs : undefined;
}

function lacksStamp(stamps: Float64Array): boolean {
  for (let at = 0; at < stamps.length; at += STAMP_LENGTH) if (Number.isNaN(stamps[at + Stamp.Inode])) return true;
  return false;
}

function haveSameStamps(stamps: Float64Array, rows: Float64Array): boolean {
  for (let at = 0, row = 0; row < rows.length; at += STAMP_LENGTH, row += ROW_LENGTH)
    if (!sameStamp(stamps, at, rows, row)) return false;
  return true;
}
