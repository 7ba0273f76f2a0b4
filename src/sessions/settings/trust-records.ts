// What the user has trusted of each project's `.mcp.json`. It is kept in the data folder, where the project cannot put it.
import { readdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import { newDraftName, writeAtomicallySync } from '../../base/os/atomic-write.js';
import { isWithin, statOf } from '../../base/os/paths.js';
import { UnderpinError } from '../../base/runtime/errors.js';
import { hash } from '../../base/runtime/hash.js';
import { ifPresent } from '../../base/runtime/system-error.js';
import { makePrivateFolder } from '../protocol/data-folder.js';
import { parseConfigFile, readConfigFile } from './json-file.js';
import { kindOfFile } from './server-files.js';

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
  /** The folders, in the project or in views of it, in which a confined session has worked since. */
  confined: z.array(z.string()).default([]),
  /** Likewise the edits that the user was not asked about: the first of each kind in each such folder. */
  edits: z.array(z.object({ folder: z.string(), file: z.string() })).default([]),
});

/** @internal */
export type TrustRecord = z.infer<typeof trustRecord>;

export function overlap(a: string, b: string): boolean {
  return isWithin(a, b) || isWithin(b, a);
}

export function readTrust(dataDir: string, path: string): TrustRecord | undefined {
  return readRecord(fileOf(dataDir, path));
}

/** Leaves out the views that have gone. */
export function writeTrust(dataDir: string, record: TrustRecord): void {
  const file = fileOf(dataDir, record.path);
  const views = Object.fromEntries(Object.entries(record.views).filter(([path]) => statOf(path)));
  const confined = record.confined.filter((path) => statOf(path));
  const text = JSON.stringify({
    ...record,
    views,
    confined,
    edits: record.edits.filter(({ folder }) => statOf(folder)),
  });
  for (const folder of [dataDir, dirname(file)]) makePrivateFolder(folder);
  writeAtomicallySync(file, `${text}\n`, join(dirname(file), newDraftName()));
}

export function removeTrust(dataDir: string, path: string): void {
  rmSync(fileOf(dataDir, path), { force: true });
}

/**
 * Notes that confined work may change `folder`, which is `root` or its place in a view. That can change any code that
 * a server loads, so none in, above or below `root` starts there until the user is asked again.
 */
export function noteConfinedWork(dataDir: string, root: string, folder: string): void {
  updateAround(dataDir, root, ({ confined }) =>
    confined.includes(folder) ? undefined : { confined: [...confined, folder] },
  );
}

/** Notes unasked edits of `files` in such a `folder`. With `{ from }`, it gets those that were made in another. */
export function noteEdits(dataDir: string, root: string, folder: string, files: string[] | { from: string }): void {
  updateAround(dataDir, root, (record) => {
    const editedIn = (place: string) => record.edits.flatMap((edit) => (overlap(edit.folder, place) ? edit.file : []));
    const known = new Set([
      'data',
      ...record.edits.flatMap((edit) => (edit.folder === folder ? kindOfFile(edit.file) : [])),
    ]);
    const added = (Array.isArray(files) ? files : editedIn(files.from)).filter(
      (file) => !known.has(kindOfFile(file)) && known.add(kindOfFile(file)),
    );
    return added.length > 0 ? { edits: [...record.edits, ...added.map((file) => ({ folder, file }))] } : undefined;
  });
}

/** Changes the record of each project in, above or below `root`. */
function updateAround(
  dataDir: string,
  root: string,
  change: (record: TrustRecord) => Partial<TrustRecord> | undefined,
): void {
  const names = ifPresent(() => readdirSync(folderIn(dataDir))) ?? [];
  for (const name of names.filter((one) => one.endsWith('.json'))) {
    const record = readRecord(join(folderIn(dataDir), name));
    const changed = record && overlap(record.top ?? dirname(record.path), root) && change(record);
    if (!changed) continue;
    try {
      writeTrust(dataDir, { ...record, ...changed });
    } catch {
      // This works on a full disk too.
      removeTrust(dataDir, record.path);
    }
  }
}

function readRecord(file: string): TrustRecord | undefined {
  try {
    const bytes = readConfigFile(file);
    return bytes && parseConfigFile(file, bytes, trustRecord);
  } catch (error) {
    // A record that is damaged, or of a newer version, trusts nothing.
    if (error instanceof UnderpinError) return undefined;
    throw error;
  }
}

const folderIn = (dataDir: string): string => join(dataDir, 'mcp-trust');

function fileOf(dataDir: string, path: string): string {
  return join(folderIn(dataDir), `${hash('sha256', path)}.json`);
}
