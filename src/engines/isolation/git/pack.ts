// Finds and reads objects in one of git's packs, as gitformat-pack(5) lays it out, with an index of version 2.
// An index can take hundreds of megabytes, so neither file is loaded.
import { closeSync, openSync, readSync } from 'node:fs';
import { inflateSync } from 'node:zlib';
import { OPEN_FILE_FLAGS } from '../../../base/os/file-reader.js';
import { readVarint } from '../../files/git-varint.js';

const SIGNATURE = Buffer.from([0xff, 0x74, 0x4f, 0x63, 0, 0, 0, 2]);
/** The signature and 256 running counts come first. The last count is of all objects. */
const IDS_START = SIGNATURE.length + 256 * 4;
const IDS_PER_READ = 256;
/** Ids are spread evenly, so a search takes two or three reads. More are a sign of damage. */
const MAX_READS = 32;
/** Enough for an entry's type, its size, and the id or the distance of its base. */
const ENTRY_HEADER_BYTES = 64;
/** Git's own limit. */
const MAX_DELTAS = 4095;
const Type = { OffsetDelta: 6, IdDelta: 7 } as const;

export class Pack {
  private readonly path: string;
  private readonly idBytes: number;
  private readonly index: number;
  private readonly count: number;
  private readonly ids: Buffer;

  /** `path` lacks the files' extension. An index of another version counts as empty. */
  constructor(path: string, idBytes: number) {
    this.path = path;
    this.idBytes = idBytes;
    this.index = openSync(`${path}.idx`, OPEN_FILE_FLAGS);
    const header = bytesAt(this.index, 0, IDS_START);
    const isKnown = header.length === IDS_START && header.subarray(0, SIGNATURE.length).equals(SIGNATURE);
    this.count = isKnown ? header.readUInt32BE(IDS_START - 4) : 0;
    this.ids = Buffer.allocUnsafe(IDS_PER_READ * idBytes);
  }

  /** Returns an object's place in the index, or -1. Each read is where the id should be among those left. */
  find(id: Buffer): number {
    const { ids, idBytes } = this;
    const key = id.readUInt32BE(0);
    let [low, high, lowKey, highKey] = [0, this.count, 0, 2 ** 32];
    for (let reads = 0; low < high && reads < MAX_READS; reads++) {
      const guess = low + Math.floor(((key - lowKey) / (highKey - lowKey || 1)) * (high - low));
      const first = Math.max(low, Math.min(guess - IDS_PER_READ / 2, high - IDS_PER_READ));
      const count = Math.min(IDS_PER_READ, high - first);
      const end = count * idBytes;
      if (readSync(this.index, ids, 0, end, IDS_START + first * idBytes) < end) break;
      const [firstKey, lastKey] = [ids.readUInt32BE(0), ids.readUInt32BE(end - idBytes)];
      if (key < firstKey) [high, highKey] = [first, firstKey];
      else if (key > lastKey) [low, lowKey] = [first + count, lastKey];
      else {
        const at = ids.indexOf(id);
        return at >= 0 && at < end && at % idBytes === 0 ? first + at / idBytes : -1;
      }
    }
    return -1;
  }

  idAt(place: number): Buffer {
    return bytesAt(this.index, IDS_START + place * this.idBytes, this.idBytes);
  }

  /** Returns an object's content, unchecked. Throws if it is damaged, or if it or a base has over `maxBytes`. */
  read(place: number, maxBytes: number): Buffer {
    const pack = openSync(`${this.path}.pack`, OPEN_FILE_FLAGS);
    try {
      const chain: Entry[] = [];
      for (let offset: number | undefined = this.offsetAt(place); offset !== undefined; ) {
        const entry = this.entryAt(pack, offset);
        if (entry.size > maxBytes || chain.push(entry) > MAX_DELTAS + 1) throw damaged();
        offset = entry.base;
      }
      let content = inflated(pack, chain.pop() as Entry);
      for (const delta of chain.reverse()) content = patched(content, inflated(pack, delta), maxBytes);
      return content;
    } finally {
      closeSync(pack);
    }
  }

  close(): void {
    closeSync(this.index);
  }

  /** After the ids come a checksum and an offset for each, and then the offsets that need more than 31 bits. */
  private offsetAt(place: number): number {
    if (place < 0) throw damaged();
    const offsets = IDS_START + this.count * (this.idBytes + 4);
    const offset = bytesAt(this.index, offsets + place * 4, 4).readUInt32BE();
    if (offset < 2 ** 31) return offset;
    return Number(bytesAt(this.index, offsets + this.count * 4 + (offset - 2 ** 31) * 8, 8).readBigUInt64BE());
  }

  private entryAt(pack: number, offset: number): Entry {
    const header = bytesAt(pack, offset, ENTRY_HEADER_BYTES);
    const type = (header[0] >> 4) & 7;
    let [at, size] = [1, header[0] & 15];
    for (let scale = 16; header[at - 1] & 128; scale *= 128) size += (header[at++] & 127) * scale;
    if (type === Type.IdDelta) {
      const base = this.offsetAt(this.find(header.subarray(at, at + this.idBytes)));
      return { start: offset + at + this.idBytes, size, base };
    }
    if (type !== Type.OffsetDelta) return { start: offset + at, size };
    const { value: distance, end } = readVarint(header, at);
    return { start: offset + end, size, base: offset - distance };
  }
}

interface Entry {
  /** Where its compressed bytes start. */
  start: number;
  /** Once inflated. */
  size: number;
  /** For a delta, the offset of the entry that it changes. */
  base?: number;
}

function inflated(pack: number, { start, size }: Entry): Buffer {
  // The compressed length is not stored. No compressor makes bytes much longer, and zlib ignores what follows them.
  const compressed = bytesAt(pack, start, size + (size >> 2) + 256);
  return inflateSync(compressed, { maxOutputLength: size + 1, chunkSize: size + 64 });
}

/** A delta has the sizes of its base and its result, and then orders to copy from the base or to insert. */
function patched(base: Buffer, delta: Buffer, maxBytes: number): Buffer {
  let [at, size] = [0, 0];
  while (delta[at++] & 128);
  for (let scale = 1; scale === 1 || delta[at - 1] & 128; scale *= 128) size += (delta[at++] & 127) * scale;
  if (size > maxBytes) throw damaged();
  const result = Buffer.alloc(size);
  for (let end = 0; at < delta.length; ) {
    const order = delta[at++];
    if (order < 128) {
      end += delta.copy(result, end, at, at + order);
      at += order;
      continue;
    }
    let [from, length] = [0, 0];
    for (let byte = 0; byte < 4; byte++) if (order & (1 << byte)) from += delta[at++] * 256 ** byte;
    for (let byte = 0; byte < 3; byte++) if (order & (16 << byte)) length += delta[at++] * 256 ** byte;
    end += base.copy(result, end, from, from + (length || 0x10000));
  }
  return result;
}

function bytesAt(descriptor: number, position: number, length: number): Buffer {
  const bytes = Buffer.allocUnsafe(length);
  return bytes.subarray(0, readSync(descriptor, bytes, 0, length, position));
}

function damaged(): Error {
  return new Error('The pack is damaged');
}
