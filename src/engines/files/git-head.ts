// Reads a repository's HEAD, from its file or from a reftable. It runs no git, which may be too old to know the format.
import { type BytePath, toText } from '../../base/os/byte-path.js';
import { statOf } from '../../base/os/paths.js';
import { fileText } from '../../base/os/processes/path-search.js';
import { tolerating } from '../../base/runtime/system-error.js';
import { readVarint } from './git-varint.js';
import { readSmallFile } from './small-file.js';

/** What the file has if the references are in a reftable. */
const PLACEHOLDER = 'ref: refs/heads/.invalid';
/** It holds a table's first block. Names are sorted, and only a few such as AUTO_MERGE come before HEAD. */
const START_BYTES = 256 << 10;
const SYMBOLIC = 3;

/** Gives HEAD as its file would have it: `ref: NAME`, or a commit's id. */
export function readHead(gitFolder: BytePath): BytePath | undefined {
  const head = readSmallFile(`${gitFolder}/HEAD`, () => {})?.trim();
  if (head !== PLACEHOLDER) return head;
  const tables = readSmallFile(`${gitFolder}/reftable/tables.list`, () => {})?.match(/^[\w-]+\.ref$/gm) ?? [];
  for (const name of tables.reverse()) {
    const path = `${gitFolder}/reftable/${name}`;
    // Git may merge a table away at any time.
    const start = statOf(toText(path))?.isFile() && tolerating(['ENOENT', 'EACCES'], () => fileText(path, START_BYTES));
    const found = start ? headIn(Buffer.from(start, 'latin1')) : undefined;
    if (found !== undefined) return found;
  }
  return undefined;
}

/** The format is at https://git-scm.com/docs/reftable. */
function headIn(table: Buffer): BytePath | undefined {
  const isVersion2 = table[4] === 2;
  const idBytes = isVersion2 && table.toString('latin1', 24, 28) === 's256' ? 32 : 20;
  let at = isVersion2 ? 28 : 24;
  const take = (length: number, as: BufferEncoding = 'latin1'): string => {
    at += length;
    return table.toString(as, at - length, at);
  };
  const number = (): number => {
    const { value, end } = readVarint(table, at);
    at = end;
    return value;
  };
  if (take(1) !== 'r') return undefined;
  const blockEnd = Number.parseInt(take(3, 'hex'), 16);
  if (blockEnd < at || blockEnd > table.length) return undefined;
  // The block ends with offsets of three bytes, and their count.
  const end = blockEnd - 2 - 3 * table.readUInt16BE(blockEnd - 2);
  for (let name = ''; at < end && name < 'HEAD'; ) {
    const [shared, lengthAndType] = [number(), number()];
    const type = lengthAndType % 8;
    name = name.slice(0, shared) + take(Math.floor(lengthAndType / 8));
    number();
    // The other types are the count of ids that follow.
    const value = type === SYMBOLIC ? `ref: ${take(number())}` : take(type * idBytes, 'hex');
    if (name === 'HEAD') return value;
  }
  return undefined;
}
