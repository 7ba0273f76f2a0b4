// What the user has trusted of each project's `.mcp.json`. It is kept in the user's data folder, where the project cannot
// put it, whatever `--data-dir` says: confined work must find every trust that it ends.
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import { dataFolder } from '../base/os/app-folders.js';
import { newDraftName, writeAtomicallySync } from '../base/os/atomic-write.js';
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
 * a server loads, so none in, above or below `root` starts there until the user is asked again.
 */
export function noteConfinedWork(root: string, folder = root): void {
  updateAround(root, ({ confined }) => (confined.includes(folder) ? undefined : { confined: [...confined, folder] }));
}

/** Changes the record of each project in, above or below `root`. */
export function updateAround(root: string, change: (record: TrustRecord) => Partial<TrustRecord> | undefined): void {
  // A user with no home folder of their own has trusted nothing.
  const names = tolerating(['ENOENT', 'ENOTDIR', 'EACCES'], () => readdirSync(trustFolder())) ?? [];
  for (const name of names.filter((one) => one.endsWith('.json'))) {
    const record = readRecord(join(trustFolder(), name));
    const changed = record && overlap(record.top ?? dirname(record.path), root) && change(record);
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
