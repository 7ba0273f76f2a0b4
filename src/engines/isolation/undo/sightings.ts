// Looks at the changed folders again and again while a command runs. A file's stamp tells only of its last change, and a
// deletion leaves none. These looks show when each change was made, and that two were made to one file.
import type { Stats } from 'node:fs';
import type { BytePath } from '../../../base/os/byte-path.js';
import { STAMP_LENGTH, Stamp } from '../../../base/os/file-stamp.js';
import { type Cancellation, withCancellation } from '../../../base/runtime/cancellation.js';
import { tolerating } from '../../../base/runtime/system-error.js';
import { type FileState, stateOf } from '../../files/shell-activity.js';
import type { StampedFolder, TreeIndex } from '../../files/tree-index.js';
import { foldersAbove, isFolderPath, nameOf, parentFolderOf, Tree } from '../tree.js';
import { NO_ACCESS } from './contents.js';
import { namesIn, rowAt } from './copied-folder.js';
import type { FolderLists } from './folder-lists.js';
import type { TreeCopy } from './tree-copy.js';

/** The clock that stamps files lags by up to a tick. */
export const CLOCK_LAG_MS = 11;
/** Linux writes a dirty page out within this time. Until then, a write to it dirties nothing new. */
export const DIRTY_MS = 40_000;
/** A database's size is a multiple of this, and it writes single pages. */
const SECTOR_BYTES = 512;

/** One change to one path. */
export interface Sighting {
  /** It was made between these times, and finished no earlier than `endedAfter`. */
  from: number;
  until: number;
  endedAfter: number;
  seenAt: number;
  /** The start of the last look at the tree that did not show it. */
  unseenAt: number;
  /** The file that was there before. */
  old: FileState | undefined;
  /** It is still the same file. */
  isInPlace?: boolean;
  /** The fewest bytes that its maker wrote. It is 0 for a deletion, a rename, a link, a folder or a mode. */
  bytes: number;
  state: FileState | undefined;
}

/** What was at a path at one moment. */
interface Look extends Pick<Sighting, 'seenAt' | 'unseenAt' | 'state'> {
  /** It is a link or a folder. */
  isBare?: boolean;
  /** The last ctime of the folders above it. It may have come with one of them, as late as that. */
  foldersChangedAt?: number;
}

export class Sightings {
  private readonly copy: TreeCopy;
  private readonly lists: FolderLists;
  private readonly startedAt: number;
  /** By folder and name: the files and folders in the copy, and the looks that differed from the one before. */
  private readonly folders = new Map<BytePath, Map<BytePath, Look[]>>();
  /** Ignored files that are looked at all the same. */
  private readonly watched = new Set<BytePath>();
  private lookedAt: number;

  /** It serves until the copy's next update. Its successor goes on with the ignored files that it watched. */
  constructor(copy: TreeCopy, earlier?: Sightings) {
    this.copy = copy;
    this.lists = copy.follow();
    this.startedAt = this.lookedAt = copy.updatedAt;
    for (const path of earlier?.watched ?? []) this.adopt(path, earlier?.looksAt(path) ?? []);
  }

  watch(path: BytePath): void {
    const stats = statsOf(new Tree(this.copy.place.root), path);
    this.adopt(path, [{ state: stats && stateOf(stats), seenAt: 0, unseenAt: 0 }]);
  }

  /** Returns the paths that have changed since the last look. */
  look(index: TreeIndex | undefined, signal: AbortSignal): Promise<BytePath[]> {
    return withCancellation({ signal }, async (cancellation) => {
      const [tree, lookedAt, changed] = [new Tree(this.copy.place.root), Date.now(), [] as BytePath[]];
      for await (const folders of this.lists.list(tree, index, cancellation))
        for (const folder of folders) await this.lookIn(tree, folder, changed, cancellation);
      for (const path of this.watched) this.lookAt(tree, path);
      this.lookedAt = lookedAt;
      return changed;
    });
  }

  /** Takes in the state that a file had until the shell wrote it. */
  addFound(path: BytePath, state: FileState, seenAt: number): void {
    const looks = this.looksAt(path);
    if (state.ctimeMs <= (looks[0].state?.ctimeMs ?? this.startedAt - CLOCK_LAG_MS)) return;
    const later = looks.findIndex((look, at) => at > 0 && (look.state?.ctimeMs ?? look.seenAt) > state.ctimeMs);
    const at = later < 0 ? looks.length : later;
    if (!isSame(looks[at - 1].state, state)) looks.splice(at, 0, { state, seenAt, unseenAt: this.startedAt });
    // A look may have shown it in the very millisecond of the shell's write, which would then seem to be its cause.
    else looks[at - 1].seenAt = Math.min(looks[at - 1].seenAt, seenAt);
  }

  /** Looks once more at a path that is known to have changed. */
  lookAgain(path: BytePath, tree: Tree): void {
    const looks = this.looksAt(path);
    // A folder's stamp changes with each entry, so only its first sighting tells of the folder itself.
    const isSeen =
      isFolderPath(path) && looks.length > 1 && Boolean(looks.at(-1)?.state) === Boolean(statsOf(tree, path));
    if (!isSeen) this.lookAt(tree, path, looks.length === 1);
  }

  /** A path's changes, the earliest first. */
  allOf(path: BytePath): Sighting[] {
    const looks = this.looksAt(path);
    return looks.slice(1).map((look, at) => this.sightingOf(looks[at].state, look));
  }

  lastOf(path: BytePath): Sighting {
    const looks = this.looksAt(path);
    return this.sightingOf(looks.at(-2)?.state, looks[looks.length - 1]);
  }

  private async lookIn(tree: Tree, listed: StampedFolder, changed: BytePath[], cancellation: Cancellation) {
    const known = this.entriesOf(listed.path);
    const names = [...namesIn(listed), ...listed.subfolders];
    const isCurrent = (name: BytePath, at: number): boolean => {
      const state = known.get(name)?.at(-1)?.state;
      return isFolderPath(name) ? Boolean(state) : state?.ctimeMs === listed.stamps[at * STAMP_LENGTH + Stamp.Ctime];
    };
    const present = new Set(names);
    const gone = [...known].flatMap(([name, looks]) => (looks.at(-1)?.state && !present.has(name) ? name : []));
    const paths = [...names.filter((name, at) => !isCurrent(name, at)), ...gone].map((name) => listed.path + name);
    for (const path of paths) {
      if (!this.lookAt(tree, path)) continue;
      changed.push(path);
      // No listing will tell of what was in a folder that has gone.
      if (isFolderPath(path) && !statsOf(tree, path))
        for (const name of this.entriesOf(path).keys()) paths.push(path + name);
      if (cancellation.turnIsOver) await cancellation.yieldOrThrow();
    }
    if (cancellation.turnIsOver) await cancellation.yieldOrThrow();
  }

  /** Returns whether the path has changed. Two changes within one tick of the clock can leave the same stamp. */
  private lookAt(tree: Tree, path: BytePath, hasChanged = false): boolean {
    const [stats, looks] = [statsOf(tree, path), this.looksAt(path)];
    if (!hasChanged && isSame(looks[looks.length - 1].state, stats)) return false;
    const state = stats && stateOf(stats);
    const foldersChangedAt = Math.max(
      ...foldersAbove(path)
        .slice(1)
        .map((folder) => statsOf(tree, folder)?.ctimeMs ?? 0),
    );
    looks.push({ state, seenAt: Date.now() + 1, unseenAt: this.lookedAt, isBare: !stats?.isFile(), foldersChangedAt });
    return true;
  }

  private sightingOf(old: FileState | undefined, look: Look): Sighting {
    const { state, seenAt, unseenAt, isBare, foldersChangedAt = 0 } = look;
    const earliest = unseenAt - CLOCK_LAG_MS;
    const seen = { seenAt, unseenAt, state, old };
    if (!state) return { ...seen, from: unseenAt, until: seenAt, endedAfter: earliest, bytes: 0 };
    const { ino, size, mtimeMs, ctimeMs, birthtimeMs } = state;
    const isRecent = (time: number) => time >= this.startedAt - CLOCK_LAG_MS && time <= seenAt;
    // A file keeps its ctime when its folder is moved. And a server has a clock of its own, which may count in seconds.
    const isTimed = ctimeMs >= earliest && isRecent(ctimeMs) && ctimeMs % 1000 !== 0;
    const isInPlace = old?.ino === ino;
    const times = [mtimeMs, isInPlace ? 0 : birthtimeMs].filter(isRecent);
    const isWritten = !isBare && (isInPlace ? old.size !== size || old.mtimeMs !== mtimeMs : times.length > 0);
    const mayBePartial =
      isInPlace && size >= old.size && (old.ctimeMs > ctimeMs - DIRTY_MS || size % SECTOR_BYTES === 0);
    const bytes = !isWritten ? 0 : mayBePartial ? Math.min(size, size - old.size || 1) : size;
    // The ctime is that of the last step, such as a rename, which can come long after the write.
    const starts = !isWritten ? [] : times.length > 0 ? times : [unseenAt];
    const from = Math.min(isTimed ? ctimeMs : unseenAt, ...[ctimeMs].filter(isRecent), ...starts);
    const until = isTimed ? Math.max(ctimeMs, isInPlace ? 0 : foldersChangedAt) + CLOCK_LAG_MS : seenAt;
    return { ...seen, from, until, endedAfter: isTimed ? ctimeMs : Math.min(ctimeMs, earliest), bytes, isInPlace };
  }

  private adopt(path: BytePath, looks: Look[]): void {
    this.watched.add(path);
    this.entriesOf(parentFolderOf(path)).set(nameOf(path), looks);
  }

  private looksAt(path: BytePath): Look[] {
    const [entries, name] = [this.entriesOf(parentFolderOf(path)), nameOf(path)];
    const looks = entries.get(name) ?? [{ state: undefined, seenAt: 0, unseenAt: 0 }];
    entries.set(name, looks);
    return looks;
  }

  private entriesOf(path: BytePath): Map<BytePath, Look[]> {
    const known = this.folders.get(path);
    if (known) return known;
    const [entries, copied] = [new Map<BytePath, Look[]>(), this.copy.folderAt(path)];
    const add = (name: BytePath, [ino, size, mtimeMs, ctimeMs]: Iterable<number>) =>
      entries.set(name, [{ state: { ino, nlink: 1, size, mtimeMs, ctimeMs, birthtimeMs: 0 }, seenAt: 0, unseenAt: 0 }]);
    if (copied) for (const [at, name] of namesIn(copied).entries()) add(name, rowAt(copied.rows, at));
    for (const name of copied?.subfolders ?? []) add(name, [0, 0, 0, 0]);
    this.folders.set(path, entries);
    return entries;
  }
}

function statsOf(tree: Tree, path: BytePath): Stats | undefined {
  return tolerating(NO_ACCESS, () => (isFolderPath(path) ? tree.folder(path) : tree.version(path)?.stats));
}

function isSame(a: FileState | undefined, b: FileState | undefined): boolean {
  return a?.ino === b?.ino && a?.size === b?.size && a?.mtimeMs === b?.mtimeMs && a?.ctimeMs === b?.ctimeMs;
}
