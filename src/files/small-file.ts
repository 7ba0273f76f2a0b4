import { lstatSync, readFileSync, statSync } from 'node:fs';
import { type BytePath, toFsPath } from '../os/byte-path.js';

const MAX_BYTES = 16 << 20;

/** Hears of what exists but cannot be read. */
export type ProblemReporter = (path: BytePath, error: unknown) => void;

/** The bytes of an ignore or configuration file, or `undefined` if there is no regular file to read. */
export function readSmallFile(path: BytePath, report: ProblemReporter, followLink = true): BytePath | undefined {
  try {
    const stats = (followLink ? statSync : lstatSync)(toFsPath(path), { throwIfNoEntry: false });
    if (!stats?.isFile()) return undefined;
    if (stats.size <= MAX_BYTES) return readFileSync(toFsPath(path), 'latin1');
    report(path, { code: 'EFBIG', errno: 0 });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ENOTDIR') report(path, error);
  }
  return undefined;
}
