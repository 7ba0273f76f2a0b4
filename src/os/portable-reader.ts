import { closeSync, type Dirent, fstatSync, lstatSync, openSync, readdirSync, readSync } from 'node:fs';
import { kernel } from '../runtime/kernel.js';
import { type BytePath, toBytePath, toFsPath } from './byte-path.js';
import { type FileReader, fileTypeOf, type Listing, OPEN_FILE_FLAGS } from './file-reader.js';
import { writeStamp } from './file-stamp.js';

/** Works everywhere, and Node closes its descriptors if the thread is terminated. */
export const portableReader: FileReader = {
  openFolder: (path) => ({
    list: () => list(path),
    openFile: (name) => openSync(toFsPath(path + name), OPEN_FILE_FLAGS),
    stamp: (name, stamps, at) => writeStamp(lstatSync(toFsPath(path + name)), stamps, at),
    shortReadMeansEnd: () => false,
    close: () => {},
  }),
  read: (descriptor, address, length, position) => readSync(descriptor, kernel().bytes, address, length, position),
  stamp: (descriptor, stamps, at) => writeStamp(fstatSync(descriptor), stamps, at),
  close: closeSync,
};

function list(path: BytePath): Listing {
  let entries: Dirent<string | Buffer>[] = readdirSync(toFsPath(path), { withFileTypes: true });
  // Names as buffers are slow, so they are used only when decoding has lost something.
  if (entries.some(({ name }) => name.includes('\ufffd'))) {
    entries = readdirSync(toFsPath(path), { withFileTypes: true, encoding: 'buffer' });
  }
  const named = entries.flatMap((entry) => {
    const type = fileTypeOf(entry);
    return type
      ? { type, name: typeof entry.name === 'string' ? toBytePath(entry.name) : entry.name.toString('latin1') }
      : [];
  });
  named.sort((a, b) => (a.name < b.name ? -1 : 1));
  return { names: named.map(({ name }) => name), types: named.map(({ type }) => type) };
}
