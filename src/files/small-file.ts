import { lstatSync, readFileSync, type Stats, statSync } from 'node:fs';
import { type BytePath, toFsPath } from '../os/byte-path.js';

const MAX_BYTES = 16 << 20;

/** Hears of what exists but cannot be read. */
export type ProblemReporter = (path: BytePath, error: unknown) => void;

/** A file changed this recently could change again without its times showing it. */
const SETTLED_MS = 2500;
const MAX_REMEMBERED_BYTES = 16 << 10;
const MAX_REMEMBERED_FILES = 1024;

const remembered = new Map<BytePath, { stats: Stats; content: BytePath }>();

/** The bytes of an ignore or configuration file, or `undefined` if there is no regular file to read. */
export function readSmallFile(path: BytePath, report: ProblemReporter, followLink = true): BytePath | undefined {
  try {
    const stats = (followLink ? statSync : lstatSync)(toFsPath(path), { throwIfNoEntry: false });
    if (!stats?.isFile()) return undefined;
    if (stats.size <= MAX_BYTES) return readUnlessUnchanged(path, stats);
    report(path, { code: 'EFBIG', errno: 0 });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ENOTDIR') report(path, error);
  }
  return undefined;
}

function readUnlessUnchanged(path: BytePath, stats: Stats): BytePath {
  const known = remembered.get(path);
  if (known && (['ino', 'size', 'mtimeMs', 'ctimeMs'] as const).every((field) => known.stats[field] === stats[field])) {
    return known.content;
  }
  const isSettled = Date.now() - stats.ctimeMs > SETTLED_MS;
  const content = readFileSync(toFsPath(path), 'latin1');
  if (remembered.size === MAX_REMEMBERED_FILES) remembered.clear();
  if (isSettled && content.length <= MAX_REMEMBERED_BYTES) remembered.set(path, { stats, content });
  return content;
}
