// The pool job that reads files for a tree's first copy. It finds each in git's packs, or else compresses it.
import type { BytePath } from '../../../base/os/byte-path.js';
import { checkpoint } from '../../../base/runtime/checkpoint.js';
import { tolerating } from '../../../base/runtime/system-error.js';
import { readExactly } from '../file-operations.js';
import { versionAt } from '../tree.js';
import { BLOCK_BYTES, compressBlock } from './content-blocks.js';
import { keptContentOf, NO_ACCESS, UNREADABLE } from './contents.js';
import { Source } from './copied-folder.js';
import { BLOB_HEADER_BYTES, LinkedPacks } from './linked-packs.js';

export interface ContentsSetup {
  root: BytePath;
  /** The folder of the linked packs. */
  packs: string;
}

export interface ContentsTask {
  paths: BytePath[];
  /** As they were when the files were stamped, and -1 for a link. */
  sizes: number[];
}

export interface ContentsResult {
  blocks: Uint8Array[];
  /** For each file, its row's `Block`, `Offset` and `Length`. A `Block` counts in `blocks`. */
  places: Float64Array;
}

export function start({ root, packs }: ContentsSetup): (task: ContentsTask) => ContentsResult {
  return (task) => {
    const linked = new LinkedPacks(packs);
    try {
      return store(root, task, linked);
    } finally {
      linked.close();
    }
  };
}

function store(root: BytePath, { paths, sizes }: ContentsTask, packs: LinkedPacks): ContentsResult {
  const result: ContentsResult = { blocks: [], places: new Float64Array(paths.length * 3) };
  const room = Buffer.allocUnsafe(BLOB_HEADER_BYTES + Math.max(...sizes) + 1);
  const block = Buffer.allocUnsafe(BLOCK_BYTES);
  let used = 0;
  const endBlock = (...last: Buffer[]): void => {
    result.blocks.push(compressBlock(Buffer.concat([block.subarray(0, used), ...last])));
    used = 0;
  };
  for (const [index, path] of paths.entries()) {
    checkpoint();
    const padded = readPadded(root + path, sizes[index], room);
    const length = padded ? padded.length - BLOB_HEADER_BYTES : 0;
    const packed = padded && !packs.isEmpty ? packs.find(padded) : undefined;
    if (packed) result.places.set([Source.Packs - packed[0], packed[1], length], index * 3);
    else result.places.set([padded ? result.blocks.length : Source.None, used, length], index * 3);
    if (packed || !padded) continue;
    if (used + length < BLOCK_BYTES) used += padded.copy(block, used, BLOB_HEADER_BYTES);
    else endBlock(padded.subarray(BLOB_HEADER_BYTES));
  }
  if (result.places.some((number, at) => at % 3 === 0 && number === result.blocks.length)) endBlock();
  return result;
}

/** Returns a content after room for a blob's header. Only a link, or a file that has just changed, needs a second look. */
function readPadded(location: BytePath, size: number, room: Buffer): Buffer | undefined {
  const read = () => readExactly(location, size, room.subarray(BLOB_HEADER_BYTES));
  if (size >= 0 && tolerating([...UNREADABLE, 'ESPIPE'], read)) return room.subarray(0, BLOB_HEADER_BYTES + size);
  const version = tolerating(NO_ACCESS, () => versionAt(location));
  const content = version && keptContentOf(version);
  return content && Buffer.concat([Buffer.alloc(BLOB_HEADER_BYTES), content]);
}
