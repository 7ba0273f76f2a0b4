// The baseline of a snapshot or a copy. The view is walked, and only files with a later ctime are read.
import { existsSync } from 'node:fs';
import type { Cancellation } from '../../../base/runtime/cancellation.js';
import { quoted, UnderpinError } from '../../../base/runtime/errors.js';
import { baseOf } from '../backends/backend.js';
import { BACKENDS } from '../backends/table.js';
import { changedSince } from '../clock.js';
import { isFolderPath, nameOf, parentFolderOf, Tree } from '../tree.js';
import type { ViewRecord } from '../views/records.js';
import { BaseFiles } from './base-files.js';
import { type Baseline, LOST } from './baseline.js';
import { scanTree, TreeListing } from './listing.js';

export async function storedBaseline(record: ViewRecord, view: Tree, cancellation: Cancellation): Promise<Baseline> {
  const [base, original] = [new BaseFiles(record), new Tree(record.original)];
  const listing = await listingOf(record, cancellation);
  return {
    tree: base.tree,
    candidateNames(folder) {
      const [earlier, present] = [listing.names(folder), new Set(view.names(folder))];
      // Moving a folder leaves the ctimes in it as they were.
      const isMoved = listing.folder(folder)?.inode !== view.folder(folder)?.ino;
      return [...new Set([...earlier, ...present])].filter((name) => {
        if (isMoved || isFolderPath(name) || !earlier.has(name) || !present.has(name)) return true;
        const stats = view.stats(folder + name);
        return !stats || changedSince(stats, record.startedAt);
      });
    },
    versionOf(path) {
      if (!listing.names(parentFolderOf(path)).has(nameOf(path))) return undefined;
      const kept = base.version(path);
      if (kept || base.tree.stats(path)) return kept;
      // It was ignored at the start, and is no longer.
      const live = original.version(path);
      if (!live) return view.version(path) && LOST;
      return changedSince(live.stats, record.createdAt) ? LOST : live;
    },
  };
}

async function listingOf(record: ViewRecord, cancellation: Cancellation): Promise<TreeListing> {
  const stored = TreeListing.load(record);
  if (!existsSync(baseOf(record)) || (!stored && BACKENDS[record.kind].baseline !== 'snapshot')) {
    throw new UnderpinError('NOT_FOUND', `The view's baseline in ${quoted(record.store)} has been deleted`);
  }
  if (stored) return stored;
  // The first release listed a snapshot only at its first diff.
  const listing = (await scanTree(baseOf(record), cancellation)).listing;
  listing.save(record);
  return listing;
}
