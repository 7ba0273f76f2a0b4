// Opens a view for a diff or an apply.

import { existsSync } from 'node:fs';
import { constants } from 'node:os';
import { toText } from '../../../base/os/byte-path.js';
import { makePrivateFolderIn } from '../../../base/os/private-folder.js';
import type { Cancellation } from '../../../base/runtime/cancellation.js';
import { quoted, UnderpinError } from '../../../base/runtime/errors.js';
import { AppliedVersions } from '../apply/applied-versions.js';
import { recoverApply } from '../apply/journal.js';
import { BACKENDS } from '../backends/table.js';
import { wholeTreeBaseline } from '../changes/baseline.js';
import { findChanges, type ViewChange, type ViewChanges } from '../changes/find-changes.js';
import { OverlayBaseline } from '../changes/overlay-baseline.js';
import { storedBaseline } from '../changes/stored-baseline.js';
import { isUnchangedOnDisk } from '../changes/versions.js';
import { bootTime, clockSetBackMs } from '../clock.js';
import { conflict } from '../errors.js';
import { patchesOf } from '../git/patch.js';
import { Redirections } from '../redirect/redirections.js';
import { Tree } from '../tree.js';
import { IsoChangeKind, type IsoDiff, type IsoFileChange } from '../types.js';
import { folderIdentity, resolveOriginal } from './places.js';
import { readRecord, recordKey, type ViewRecord, withLock, writeRecord } from './records.js';

const NO_BASE = 'This view keeps no earlier version to compare with.';

/** Locks a view, mounts it if need be, rolls back an apply that was killed, and then runs `work`. */
export function withView<T>(
  path: string,
  cancellation: Cancellation,
  work: (record: ViewRecord) => Promise<T>,
): Promise<T> {
  return withLock(recordKey(path), cancellation, async () => {
    const record = readRecord(path);
    const missing = (fault: string) => new UnderpinError('NOT_FOUND', `${quoted(path)} ${fault}`);
    if (!record) throw missing('is not a view');
    if (!record.isReady) throw missing('is a view whose start was cut short; stop it');
    const isThere = record.identity ? record.identity === folderIdentity(path) : existsSync(record.store);
    if (!isThere) throw missing('is a view that has been deleted or moved; stop it, or move it back');
    resolveOriginal(record.original);
    await BACKENDS[record.kind].remount?.(record);
    await recoverApply(record);
    const setBack = clockSetBackMs(record.bootedAt);
    if (setBack > 0) {
      for (const timestamp of ['createdAt', 'startedAt'] as const) record[timestamp] -= setBack;
      record.bootedAt = bootTime();
      writeRecord(record);
    }
    return work(record);
  });
}

export async function changesIn(record: ViewRecord, cancellation: Cancellation): Promise<ViewChanges> {
  try {
    const found = await compare(record, cancellation);
    const linked = found.changes.flatMap(({ before, after }) =>
      after && before && before.stats.nlink > 1 ? before.stats.ino : [],
    );
    const hasMore =
      linked.length > 0 && (await BACKENDS[record.kind].storeHardLinks?.(record, new Set(linked), cancellation));
    return hasMore ? await compare(record, cancellation) : found;
  } catch (error) {
    // The original has changed under a name that an overlay remembers. Node has no name for ESTALE.
    if ((error as NodeJS.ErrnoException | undefined)?.errno !== -constants.errno.ESTALE) throw error;
    await BACKENDS[record.kind].refresh?.(record);
    return compare(record, cancellation);
  }
}

async function compare(record: ViewRecord, cancellation: Cancellation): Promise<ViewChanges> {
  const [view, original] = [new Tree(record.path), new Tree(record.original)];
  const isLive = BACKENDS[record.kind].baseline === 'live';
  const applied = new AppliedVersions(record).all();
  const baseline = isLive
    ? new OverlayBaseline(record, view, applied)
    : await storedBaseline(record, view, cancellation);
  return findChanges({ baseline, applied, redirections: new Redirections(record), view, original }, cancellation);
}

export function diffView(path: string, cancellation: Cancellation): Promise<IsoDiff> {
  return withView(path, cancellation, async (record) => {
    const { changes, lost } = await changesIn(record, cancellation);
    if (lost.length > 0) throw conflict(lost, NO_BASE);
    const diff = await withPatches(changes, new Tree(record.original), record.store, cancellation);
    // The original may have been edited while it was being read.
    const edited = changes.filter(({ before }) => before && !isUnchangedOnDisk(before)).map((change) => change.path);
    if (edited.length > 0) throw conflict(edited, NO_BASE);
    return diff;
  });
}

/** Compares two folders that are not a view and its original. */
export async function diffFolders(before: string, after: string, cancellation: Cancellation): Promise<IsoDiff> {
  const [original, view] = [new Tree(before), new Tree(after)];
  const baseline = wholeTreeBaseline(original, view);
  const { changes } = await findChanges({ baseline, applied: new Map(), view, original }, cancellation);
  return withPatches(changes, original, makePrivateFolderIn(), cancellation);
}

async function withPatches(
  changes: ViewChange[],
  { root }: Tree,
  scratchFolder: string,
  cancellation: Cancellation,
): Promise<IsoDiff> {
  const patches = await patchesOf(changes, { root, scratchFolder, cancellation });
  return { files: changes.map((change, index) => ({ ...describeChange(change), diff: patches[index] })) };
}

export function describeChange({ path, before, after }: ViewChange): IsoFileChange {
  const { Added, Modified, Removed } = IsoChangeKind;
  return { path: toText(path), op: before ? (after ? Modified : Removed) : Added };
}
