// Absolute paths: whether one lies in another, and where one really is.

import { lstatSync, readlinkSync, realpathSync, type Stats } from 'node:fs';
import { basename, dirname, isAbsolute, join, parse, resolve, sep } from 'node:path';
import { quoted, UnderpinError } from '../runtime/errors.js';
import { tolerating } from '../runtime/system-error.js';
import { type BytePath, toBytePath, toFsPath, toText } from './byte-path.js';
import { splitWindowsList, WINDOWS_NULL, windowsArgument, windowsPath } from './windows/paths.js';

const MAX_LINKS = 40;

/** Compares two normalised paths as text. A folder is within itself. */
export function isWithin(path: string, folder: string): boolean {
  return (
    path.startsWith(folder) && (path.length === folder.length || path[folder.length] === sep || folder.endsWith(sep))
  );
}

/** Whether one of two normalised paths is within the other. */
export function overlap(a: string, b: string): boolean {
  return isWithin(a, b) || isWithin(b, a);
}

/**
 * Resolves the links in a path as far as it exists, and keeps the rest. A dangling link is not followed. A mount whose
 * FUSE daemon has died counts as missing.
 */
export function realPathOf(given: string): string {
  const path = resolve(given);
  const real = tolerating(['ENOENT', 'ENOTDIR', 'ENOTCONN', 'ECONNABORTED'], () => realpathSync.native(path));
  return real ?? (dirname(path) === path ? path : join(realPathOf(dirname(path)), basename(path)));
}

/**
 * Finds the file that opening or creating `path` would reach. Unlike `realPathOf`, it follows a dangling link.
 * `respell` may give a folder's own spelling for a name that the folder lacks.
 */
export function throughLinks(path: string, respell = (_folder: string, name: string) => name): string {
  try {
    const real = realpathSync.native(path);
    if (!real.includes('\ufffd')) return real;
  } catch {
    // The walk finds how far the path exists.
  }
  let current = parse(path).root;
  const ahead = namesIn(path);
  for (let links = 0; ahead.length > 0; ) {
    const name = ahead.shift() as string;
    const next = join(current, statOf(join(current, name)) ? name : respell(current, name));
    if (!statOf(next)?.isSymbolicLink()) {
      current = next;
      continue;
    }
    if (++links > MAX_LINKS) throw new UnderpinError('UNREADABLE', `${quoted(path)} is in a loop of links.`);
    const bytes = readlinkSync(next, 'buffer');
    // As text it would name another file than the one that the system opens.
    if (!process.getBuiltinModule('node:buffer').isUtf8(bytes))
      throw new UnderpinError('UNREADABLE', `${quoted(path)} leads to a name that is not UTF-8.`);
    const link = bytes.toString();
    if (isAbsolute(link)) current = parse(link).root;
    ahead.unshift(...namesIn(link));
  }
  return current;
}

/** Like `throughLinks`, but a path that cannot be followed, as in a loop of links, is returned as it is. */
export function throughLinksIfPossible(path: string): string {
  try {
    return throughLinks(path);
  } catch (error) {
    if (error instanceof UnderpinError) return path;
    throw error;
  }
}

function namesIn(path: string): string[] {
  return withSlashes(path.slice(parse(path).root.length))
    .split('/')
    .filter(Boolean);
}

/** `lstat`, or undefined after any failure. Whoever then uses the path meets the same failure, and reports it. */
export function statOf(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** A path with `/` between its names, on Windows too. */
export function withSlashes(path: string): string {
  return sep === '/' ? path : path.replaceAll(sep, '/');
}

/** The reverse of `withSlashes`, for a path that goes to a caller who will compare it with Node's. */
export function withSystemSlashes(path: string): string {
  return sep === '/' ? path : path.replaceAll('/', sep);
}

/** `realpath`, for a path whose names need not be UTF-8. Throws as `node:fs` does. */
export function realBytePath(path: BytePath): BytePath {
  return withSlashes(realpathSync.native(toFsPath(path), 'latin1'));
}

const isWindows = process.platform === 'win32';

/** The null device, as `nativePath` spells it. */
export const NULL_DEVICE = isWindows ? WINDOWS_NULL : '/dev/null';

/** A path from a script, as this system finds it. On Windows it gets forward slashes, and `/c/x` becomes `C:/x`. */
export function nativePath(path: BytePath): BytePath {
  return isWindows ? windowsPath(path) : path;
}

/** `nativePath`, for text. */
export function nativeTextPath(path: string): string {
  return isWindows ? toText(windowsPath(toBytePath(path))) : path;
}

/**
 * On Windows, respells a glob that is written as a path there, such as `C:\src\*.ts`. A backslash before a bracket, brace
 * or comma stays an escape. No name there can hold the `*` or `?` that one might escape elsewhere.
 */
export function nativeGlob(glob: string): string {
  if (!isWindows) return glob;
  return glob.replace(/\\(?![[\]{},])/g, '/').replace(/^([a-z]):\//i, (drive) => drive.toUpperCase());
}

/** An argument from a script, as a real program must be given it. On Windows one that is a path may be respelt. */
export function nativeArgument(word: BytePath): BytePath {
  return isWindows ? windowsArgument(word) : word;
}

/** The absolute form of a path from a script. It keeps `.` and `..`, which only the system can follow through links. */
export function pathFrom(folder: BytePath, given: BytePath): BytePath {
  const path = nativePath(given);
  if (isAbsolute(path)) return path;
  return folder.endsWith('/') ? folder + path : `${folder}/${path}`;
}

/** The folders in a list such as `PATH`. */
export function splitPathList(list: BytePath): BytePath[] {
  return isWindows ? splitWindowsList(list).map(windowsPath) : list.split(':');
}

/** A script's `PATH`, as a real program must be given it. */
export function nativePathList(list: BytePath): BytePath {
  if (!isWindows) return list;
  const folders = splitPathList(list).map((folder) => (folder.includes(';') ? `"${folder}"` : folder));
  return folders.join(';').replaceAll('/', '\\');
}
