// The stored index: a header, a catalogue, and the rows of each segment. docs/workspace-index.md describes the format.
import { constants } from 'node:fs';
import { type FileHandle, open, rename, rm } from 'node:fs/promises';
import { deserialize, serialize } from 'node:v8';
import { crc32 } from 'node:zlib';
import type { BytePath } from '../../os/byte-path.js';
import type { StoredSignatures } from '../index/loose-signatures.js';
import { type StoredSegment, sizeOfRows } from '../index/segment.js';
import type { SegmentDraft } from '../index/segment-drafts.js';
import type { StoredTree } from '../tree/stored-tree.js';
import { newTemporaryPath } from './cache-folder.js';

const SIGNATURE = Buffer.from('underpin index 1', 'latin1');
const CATALOGUE_LENGTH = 16;
const CATALOGUE_CHECKSUM = 20;
const HEADER_BYTES = 24;

export interface Catalogue {
  root: BytePath;
  savedAt: number;
  tree: StoredTree;
  segments: StoredSegment[];
  loose: StoredSignatures[];
}

/** An index file that is open for its rows. Replacing or deleting its path does not affect it. */
export interface IndexFile {
  handle: FileHandle;
  /** Where each segment's rows start. */
  offsets: number[];
  size: number;
}

/** Nothing, if it is missing, damaged, of another version or for another root. Rows are checked as they are read. */
export async function readIndexFile(
  path: string,
  root: BytePath,
): Promise<(IndexFile & { catalogue: Catalogue }) | undefined> {
  const handle = await open(path, constants.O_RDONLY | constants.O_NONBLOCK).catch(() => undefined);
  const stored = handle && (await readCatalogue(handle).catch(() => undefined));
  if (stored?.catalogue.root === root) return stored;
  await handle?.close();
  return undefined;
}

async function readCatalogue(handle: FileHandle): Promise<(IndexFile & { catalogue: Catalogue }) | undefined> {
  const { size } = await handle.stat();
  const { buffer: header } = await handle.read(Buffer.alloc(HEADER_BYTES), 0, HEADER_BYTES, 0);
  const length = header.readUInt32LE(CATALOGUE_LENGTH);
  if (!header.subarray(0, SIGNATURE.length).equals(SIGNATURE) || HEADER_BYTES + length > size) return undefined;
  const { buffer: bytes } = await handle.read(Buffer.alloc(length), 0, length, HEADER_BYTES);
  if (crc32(bytes) !== header.readUInt32LE(CATALOGUE_CHECKSUM)) return undefined;
  const catalogue: Catalogue = deserialize(bytes);
  const layout = layOut(length, catalogue.segments);
  return layout.size === size ? { handle, catalogue, ...layout } : undefined;
}

/** Writes beside the path and renames, so a reader finds the old file or the new one. The catalogue is copied at once. */
export async function writeIndexFile(
  path: string,
  catalogue: Omit<Catalogue, 'segments'>,
  drafts: readonly SegmentDraft[],
  signal: AbortSignal,
): Promise<IndexFile> {
  const stored = drafts.map((draft) => draft.stored);
  const bytes = serialize({ ...catalogue, segments: stored });
  const header = Buffer.concat([SIGNATURE], HEADER_BYTES);
  header.writeUInt32LE(bytes.length, CATALOGUE_LENGTH);
  header.writeUInt32LE(crc32(bytes), CATALOGUE_CHECKSUM);
  const temporary = newTemporaryPath(path);
  const handle = await open(temporary, 'wx+', 0o600);
  try {
    await handle.writeFile(header);
    await handle.writeFile(bytes, { signal });
    for (const draft of drafts) await writeRows(draft, handle, signal);
    await rename(temporary, path);
    return { handle, ...layOut(bytes.length, stored) };
  } catch (error) {
    await handle.close();
    await rm(temporary, { force: true });
    throw error;
  }
}

async function writeRows({ bands }: SegmentDraft, handle: FileHandle, signal: AbortSignal): Promise<void> {
  let copy: Buffer | undefined;
  for (const band of bands()) {
    // A query may use the kernel during the write.
    copy ??= Buffer.allocUnsafeSlow(band.length);
    copy.set(band);
    await handle.writeFile(copy, { signal });
  }
}

function layOut(catalogueLength: number, segments: readonly StoredSegment[]): Omit<IndexFile, 'handle'> {
  const offsets: number[] = [];
  let size = HEADER_BYTES + catalogueLength;
  for (const segment of segments) {
    offsets.push(size);
    size += sizeOfRows(segment);
  }
  return { offsets, size };
}
