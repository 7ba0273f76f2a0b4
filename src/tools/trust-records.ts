// What the user has trusted of each project's `.mcp.json`. It is kept in the user's data folder, where the project cannot
// put it, whatever `--data-dir` says: confined work must find every trust that it ends.
import { readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import { dataFolder } from '../base/os/app-folders.js';
import { newDraftName, writeAtomicallySync } from '../base/os/atomic-write.js';
import { isSettled } from '../base/os/file-stamp.js';
import { overlap, statOf } from '../base/os/paths.js';
import { hash } from '../base/runtime/hash.js';
import { tolerating } from '../base/runtime/system-error.js';

const files = z.record(z.string(), z.string());
const trustRecord = z.object({
  version: z.literal(1),
  path: z.string(),
  digest: z.string(),
  /** The top of the project. */
  top: z.string().optional(),
  files: files.default({}),
  /** The files as they were trusted in a session's view, by the view's path. */
  views: z.record(z.string(), files).default({}),
  /** The folders, in the project or in views of it, in which confined work was done since. */
  confined: z.array(z.string()).default([]),
  /** Likewise the edits that the user was not asked about: the first of each kind in each such folder. */
  edits: z.array(z.object({ folder: z.string(), file: z.string() })).default([]),
});

/** @internal */
export type TrustRecord = z.infer<typeof trustRecord>;

/** A user with no home folder of their own has trusted nothing. */
const NO_FOLDER = ['ENOENT', 'ENOTDIR', 'EACCES'];

/** The confined work that all records have, as of this stamp of the trust folder. Each write of a record changes that. */
let noted = { stamp: '', places: new Set<string>() };

export function readTrust(path: string): TrustRecord | undefined {
  return readRecord(fileOf(path));
}

/** Leaves out the views that have gone. The trust folder must exist. */
export function writeTrust(record: TrustRecord): void {
  const file = fileOf(record.path);
  const views = Object.fromEntries(Object.entries(record.views).filter(([path]) => statOf(path)));
  const confined = record.confined.filter((path) => statOf(path));
  const text = JSON.stringify({
    ...record,
    views,
    confined,
    edits: record.edits.filter(({ folder }) => statOf(folder)),
  });
  writeAtomicallySync(file, `${text}\n`, join(dirname(file), newDraftName()));
}

export function removeTrust(path: string): void {
  rmSync(fileOf(path), { force: true });
}

/**
 * Notes that confined work may change `folder`, which is `root` or its place in a view. That can change any code that
 * a server loads, so none in, above or below either starts there until the user is asked again.
 */
export function noteConfinedWork(root: string, folder = root): void {
  const stats = tolerating(NO_FOLDER, () => statSync(trustFolder(), { throwIfNoEntry: false }));
  if (!stats) return;
  const [stamp, place] = [`${stats.ino} ${stats.ctimeMs}`, `${root}\0${folder}`];
  if (noted.stamp !== stamp) noted = { stamp, places: new Set() };
  if (noted.places.has(place)) return;
  const canRemember = isSettled(stats.ctimeMs, Date.now());
  updateAround([root, folder], ({ confined }) =>
    confined.includes(folder) ? undefined : { confined: [...confined, folder] },
  );
  if (canRemember) noted.places.add(place);
}

/** Changes the record of each project in, above or below one of the folders. */
export function updateAround(
  folders: string[],
  change: (record: TrustRecord) => Partial<TrustRecord> | undefined,
): void {
  const names = tolerating(NO_FOLDER, () => readdirSync(trustFolder())) ?? [];
  for (const name of names.filter((one) => one.endsWith('.json'))) {
    const record = readRecord(join(trustFolder(), name));
    const changed =
      record && folders.some((folder) => overlap(record.top ?? dirname(record.path), folder)) && change(record);
    if (!changed) continue;
    try {
      writeTrust({ ...record, ...changed });
    } catch {
      // This works on a full disk too.
      removeTrust(record.path);
    }
  }
}

function readRecord(file: string): TrustRecord | undefined {
  try {
    return trustRecord.parse(JSON.parse(readFileSync(file, 'utf8')));
  } catch {
    // A record that is missing, damaged or of a newer version trusts nothing.
    return undefined;
  }
}

export const trustFolder = (): string => join(dataFolder(), 'mcp-trust');

function fileOf(path: string): string {
  return join(trustFolder(), `${hash('sha256', path)}.json`);
}
