// A private copy of the files in a folder that are not ignored. It is where the earlier content of a file comes from,
// once a program has overwritten it. Git alone would not do: a plain folder has no objects, and they lack uncommitted work.
// The sessions of one process share a folder's copy, and it outlasts them, so only the first pays for making it.
import { mkdirSync, readdirSync, rmSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { type BytePath, toBytePath } from '../../../base/os/byte-path.js';
import { withPidLock } from '../../../base/os/locks/pid-lock.js';
import { type Cancellation, withCancellation } from '../../../base/runtime/cancellation.js';
import { UnderpinError } from '../../../base/runtime/errors.js';
import { hash } from '../../../base/runtime/hash.js';
import { ifPresent } from '../../../base/runtime/system-error.js';
import { deferred, pause } from '../../../base/runtime/waiting.js';
import { asFolder } from '../../files/search-root.js';
import type { TreeIndex } from '../../files/tree-index.js';
import { nameOf, parentFolderOf, Tree } from '../tree.js';
import { ViewBase } from '../views/view-base.js';
import { type CopiedFolder, hasFile } from './copied-folder.js';
import { CopyStore } from './copy-store.js';
import { CopyUpdate } from './copy-update.js';
import { firstCopy } from './first-copy.js';
import { FolderLists } from './folder-lists.js';

/** A copy is deleted when it has been unused for this long, or when this many others have been used since. */
const KEPT_MS = 14 * 24 * 3600_000;
const KEPT_COPIES = 16;
/** A tree that was too large is not measured again for this long. */
const REFUSED_MS = 10 * 60_000;
/** An update reads a file about five times as slowly as a first copy does. */
const RENEWED_SHARE = 1 / 5;
const FEW_FILES = 500;
/** A dead owner's lock can take a few tries to break. */
const LOCK_TRIES = 5;
const LOCK_RETRY_MS = 5;

export interface CopyPlace {
  /** The folder that holds all copies. */
  copies: string;
  /** The folder to copy: absolute, with links resolved. */
  root: string;
  /** Folders to leave out, such as the one that holds the copies: absolute, with links resolved. */
  excluded: string[];
}

export class TreeCopy {
  readonly folder: string;
  readonly root: BytePath;
  readonly place: CopyPlace;
  /** When the last update began. The copy has every change from before then. */
  updatedAt = 0;
  private readonly store: CopyStore;
  private readonly unlock: () => Promise<void>;
  private readonly lists: FolderLists;
  private mayRenew = false;
  private refusal: { error: unknown; until: number } | undefined;

  private constructor(place: CopyPlace, folder: string, unlock: () => Promise<void>) {
    this.place = place;
    this.folder = folder;
    this.unlock = unlock;
    this.root = toBytePath(asFolder(place.root));
    const excluded = place.excluded.map((path) => toBytePath(asFolder(path)));
    const closed = excluded.flatMap((path) => (path.startsWith(this.root) && path.slice(this.root.length)) || []);
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    utimesSync(folder, new Date(), new Date());
    this.store = new CopyStore(folder, ViewBase.around(place.root));
    this.lists = new FolderLists(this.store.folders, closed);
  }

  /** Opens the first copy of the root that no other process is using. */
  static async open(place: CopyPlace): Promise<TreeCopy> {
    mkdirSync(place.copies, { recursive: true, mode: 0o700 });
    for (let number = 1; ; number++) {
      const copy = await TreeCopy.openAt(place, join(place.copies, `${keyOf(place.root)}-${number}`));
      if (!copy) continue;
      if (copy.store.folders.size === 0) await removeOldCopies(place.copies);
      return copy;
    }
  }

  /** Returns undefined if that copy is in use. */
  static async openAt(place: CopyPlace, folder: string): Promise<TreeCopy | undefined> {
    const unlock = await lock(folder);
    try {
      return unlock && new TreeCopy(place, folder, unlock);
    } catch (error) {
      await unlock?.();
      throw error;
    }
  }

  has(path: BytePath): boolean {
    return hasFile(this.store.folders.get(parentFolderOf(path)), nameOf(path));
  }

  folderAt(path: BytePath): CopiedFolder | undefined {
    return this.store.folders.get(path);
  }

  /** Lists what has changed since the last update, without taking it in. */
  follow(): FolderLists {
    return this.lists.fork();
  }

  /**
   * Is told that nobody needs the changes that the next update finds. The copy may then be made again: if it is worn, or
   * if so much has changed that this is quicker.
   */
  allowRenewal(): void {
    this.mayRenew = true;
  }

  /**
   * Takes in what has changed on disk. The copy keeps its earlier state until `onChanges` has resolved, so a kill loses
   * no change. One update must end before the next begins.
   */
  async update(
    index: TreeIndex | undefined,
    signal: AbortSignal,
    onChanges: (update: CopyUpdate) => Promise<void>,
  ): Promise<void> {
    if (this.refusal && performance.now() < this.refusal.until) throw this.refusal.error;
    this.updatedAt = Date.now();
    const tree = new Tree(this.place.root);
    const { store, mayRenew } = this;
    this.mayRenew = false;
    try {
      await withCancellation({ signal }, async (cancellation) => {
        const maxUnread = mayRenew ? Math.max(FEW_FILES, store.totals.files * RENEWED_SHARE) : Infinity;
        const isUsable = store.folders.size > 0 && !(mayRenew && store.isWorn);
        const update = isUsable && (await this.compare(tree, index, maxUnread, cancellation));
        if (!update) {
          this.clear();
          const lists = this.lists.list(tree, index, cancellation);
          return store.commit(await firstCopy(store, this.place.root, lists, cancellation));
        }
        await update.read();
        await onChanges(update);
        store.commit(update.folders);
      });
    } catch (error) {
      if (error instanceof UnderpinError && error.code === 'LIMIT_EXCEEDED')
        this.refusal = { error, until: performance.now() + REFUSED_MS };
      // The cause may be a full disk, which this relieves.
      if (!signal.aborted) this.clear();
      throw error;
    }
  }

  async close(): Promise<void> {
    this.store.close();
    await this.unlock();
  }

  /** Gives up once more than `maxUnread` files would have to be read. */
  private async compare(tree: Tree, index: TreeIndex | undefined, maxUnread: number, cancellation: Cancellation) {
    const update = new CopyUpdate(this.store, tree, cancellation);
    for await (const folders of this.lists.list(tree, index, cancellation)) {
      for (const folder of folders) {
        update.compare(folder);
        if (update.unreadCount > maxUnread) return undefined;
        if (cancellation.turnIsOver) await cancellation.yieldOrThrow();
      }
    }
    update.compareUnsettled();
    return update;
  }

  private clear(): void {
    this.store.clear();
    this.lists.reset();
  }
}

/** The folders of a root's copies, or of all. */
export function copiesIn(copies: string, root?: string): string[] {
  const names = ifPresent(() => readdirSync(copies)) ?? [];
  const isWanted = (name: string) => /^\w+-\d+$/.test(name) && (root === undefined || name.startsWith(keyOf(root)));
  return names.filter(isWanted).map((name) => join(copies, name));
}

/** Deletes a copy unless it is in use. */
export async function removeCopy(folder: string): Promise<void> {
  const unlock = await lock(folder);
  if (!unlock) return;
  try {
    rmSync(folder, { recursive: true, force: true });
  } finally {
    await unlock();
  }
}

async function removeOldCopies(copies: string): Promise<void> {
  const all = copiesIn(copies).map((folder) => ({ folder, usedAt: ifPresent(() => statSync(folder).mtimeMs) ?? 0 }));
  for (const [rank, { folder, usedAt }] of all.sort((a, b) => b.usedAt - a.usedAt).entries())
    if (rank >= KEPT_COPIES || Date.now() - usedAt > KEPT_MS) await removeCopy(folder);
}

function keyOf(root: string): string {
  return hash('sha256', root).slice(0, 32);
}

/** Resolves to the function that unlocks the copy, or to undefined if it is in use. */
function lock(folder: string): Promise<(() => Promise<void>) | undefined> {
  const [locked, released] = [deferred<(() => Promise<void>) | undefined>(), deferred()];
  const inUse = new Error('The copy is in use');
  let tries = 0;
  const wait = async (): Promise<void> => {
    if (++tries === LOCK_TRIES) throw inUse;
    await pause(LOCK_RETRY_MS);
  };
  const held: Promise<void> = withPidLock(`${folder}.lock`, wait, () => {
    locked.resolve(async () => {
      released.resolve();
      await held;
    });
    return released.promise;
  }).catch((error) => (error === inUse ? locked.resolve(undefined) : locked.reject(error)));
  return locked.promise;
}
