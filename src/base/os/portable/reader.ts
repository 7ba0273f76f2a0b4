// Lists folders and reads files through `node:fs`.
import { closeSync, fstatSync, lstatSync, openSync, readdirSync, readSync, type Stats, statSync } from 'node:fs';
import { kernel } from '../../runtime/kernel.js';
import { type BytePath, toFsPath } from '../byte-path.js';
import { STAMP_LENGTH, writeStamp } from '../file-stamp.js';
import { type FileReader, fileTypeOf, type Listing, OPEN_FILE_FLAGS } from '../interface.js';

/** This also serves a thread that may be terminated, since Node then closes its descriptors. */
export const portableReader: FileReader = {
  openFolder: (path) => ({
    list: () => list(path),
    openFile: (name) => openSync(toFsPath(path + name), OPEN_FILE_FLAGS),
    stamp(name, stamps, at) {
      const stats = lstatSync(toFsPath(path + name));
      writeStamp(stats, stamps, at);
      return stats.mode;
    },
    shortReadMeansEnd: () => false,
    close: () => {},
  }),
  read: (descriptor, address, length, position) => readSync(descriptor, kernel().bytes, address, length, position),
  stamp: (descriptor, stamps, at) => writeStamp(fstatSync(descriptor), stamps, at),
  stampPath,
  close: closeSync,
};

function stampPath(path: BytePath, stamps: Float64Array, at: number): void {
  try {
    const stats = statSync(toFsPath(path), { throwIfNoEntry: false });
    if (stats) writeStamp(stats, stamps, at);
    else stamps.fill(0, at, at + STAMP_LENGTH);
  } catch {
    stamps.fill(Number.NaN, at, at + STAMP_LENGTH);
  }
}

function list(path: BytePath): Listing {
  const listing: Listing = { names: [], types: [] };
  for (const entry of folderEntries(path).sort((a, b) => (a.name < b.name ? -1 : 1))) {
    const type = fileTypeOf(entry);
    if (type === undefined) continue;
    listing.names.push(entry.name);
    listing.types.push(type);
  }
  return listing;
}

export interface FolderEntry extends Pick<Stats, 'isFile' | 'isDirectory' | 'isSymbolicLink'> {
  name: BytePath;
}

/** Lists a folder with its entries' types, also on a file system whose listings carry none. */
export function folderEntries(folder: BytePath): FolderEntry[] {
  try {
    return readdirSync(toFsPath(folder), { withFileTypes: true, encoding: 'latin1' });
  } catch {
    // Where a listing has no types Node looks them up, and fails on a path that is not ASCII or has just gone.
    return readdirSync(toFsPath(folder), 'latin1').flatMap((name) => {
      const stats = lstatSync(toFsPath(`${folder}/${name}`), { throwIfNoEntry: false });
      return stats ? Object.assign(stats, { name }) : [];
    });
  }
}
