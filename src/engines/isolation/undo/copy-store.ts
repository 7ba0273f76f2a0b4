// The stored form of a tree's copy: contents in one file, and in another the folders that each update changed.
// It is a cache, so whatever is damaged or of another version is made again from the tree.
import { join } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import type { BytePath } from '../../../base/os/byte-path.js';
import { UnderpinError } from '../../../base/runtime/errors.js';
import type { ViewBase } from '../views/view-base.js';
import { ContentBlocks } from './content-blocks.js';
import { type CopiedFolder, ROW_LENGTH, Row, Source } from './copied-folder.js';
import { FrameFile } from './frames.js';
import { LinkedPacks } from './linked-packs.js';

const VERSION = 3;
const MAX_TREE_BYTES = 4 * 2 ** 30;
const MAX_TREE_FILES = 500_000;
/** Old contents stay in the file. It is made again once it has grown by its first size and this much. */
const SLACK_BYTES = 64 << 20;

/** The folders that an update changed, with undefined for those that are gone. */
export type FolderUpdates = Map<BytePath, CopiedFolder | undefined>;

interface Frame {
  version: number;
  /** The id of the view whose base has some of the contents. */
  view: string | undefined;
  updates: FolderUpdates;
  /** The size of the contents' file after this update. */
  contentBytes: number;
}

export function checkLimits({ bytes, files }: CopyStore['totals']): void {
  if (bytes <= MAX_TREE_BYTES && files <= MAX_TREE_FILES) return;
  const limit = bytes > MAX_TREE_BYTES ? `${MAX_TREE_BYTES / 2 ** 30} GiB` : MAX_TREE_FILES.toLocaleString('en');
  throw new UnderpinError('LIMIT_EXCEEDED', `the folder has more than ${limit} of files that are not ignored`);
}

export class CopyStore {
  readonly folders = new Map<BytePath, CopiedFolder>();
  readonly unsettled = new Set<BytePath>();
  readonly contents: ContentBlocks;
  readonly packs: LinkedPacks;
  private readonly viewBase: ViewBase | undefined;
  /** The size and the number of the files in the copy. */
  readonly totals = { bytes: 0, files: 0 };
  private readonly log: FrameFile;
  private firstSize: number | undefined;
  private isDamaged = false;
  /** No more once a content could not be read back from there. */
  private borrows = true;

  constructor(folder: string, base: ViewBase | undefined) {
    this.viewBase = base;
    this.packs = new LinkedPacks(join(folder, 'packs'));
    this.contents = new ContentBlocks(join(folder, 'contents'));
    this.log = new FrameFile(join(folder, 'folders'));
    try {
      let contentBytes = 0;
      for (const bytes of this.log.readAll()) {
        const frame = decodeFrame(bytes);
        const isOwn = frame.version === VERSION && frame.view === base?.id;
        if (!isOwn || frame.contentBytes > this.contents.file.size) throw new Error('Unusable');
        this.take(frame, bytes.length);
        contentBytes = frame.contentBytes;
      }
      this.contents.file.truncate(contentBytes);
    } catch {
      this.clear();
    }
  }

  /** Whether it should be cleared, once nothing depends on what it holds. */
  get isWorn(): boolean {
    const isOvergrown = this.contents.file.size + this.log.size > (this.firstSize ?? 0) * 2 + SLACK_BYTES;
    return this.isDamaged || isOvergrown || this.packs.hasOrphan;
  }

  /** The base of the view that the tree is in, if contents may be left to it. */
  get base(): ViewBase | undefined {
    return this.borrows ? this.viewBase : undefined;
  }

  linkPacks(root: BytePath): void {
    if (this.borrows) this.packs.link(root);
  }

  /** The content of the file whose row this is, or undefined if it is not kept. */
  read(path: BytePath, row: Float64Array): Buffer | undefined {
    const [block, offset, length] = row.subarray(Row.Block);
    if (block === Source.None) return undefined;
    const content =
      block >= 0
        ? this.contents.read(block, offset, length)
        : block === Source.ViewBase
          ? this.viewBase?.read(path)
          : this.packs.read([Source.Packs - block, offset]);
    if (content?.length === length) return content;
    this.isDamaged = true;
    this.borrows &&= block >= 0;
    return undefined;
  }

  commit(updates: FolderUpdates): void {
    if (updates.size === 0) return;
    const frame = { version: VERSION, view: this.viewBase?.id, updates, contentBytes: this.contents.file.size };
    const bytes = encodeFrame(frame);
    this.log.append(bytes);
    this.take(frame, bytes.length);
  }

  clear(): void {
    this.log.truncate(0);
    this.contents.clear();
    this.packs.clear();
    this.folders.clear();
    this.unsettled.clear();
    Object.assign(this.totals, { bytes: 0, files: 0 });
    this.firstSize = undefined;
    this.isDamaged = false;
  }

  close(): void {
    this.log.close();
    this.packs.close();
    this.contents.file.close();
  }

  private take({ updates, contentBytes }: Frame, frameBytes: number): void {
    this.firstSize ??= contentBytes + frameBytes;
    for (const [path, folder] of updates) {
      const old = this.folders.get(path);
      this.totals.bytes += (folder?.bytes ?? 0) - (old?.bytes ?? 0);
      this.totals.files += ((folder?.rows.length ?? 0) - (old?.rows.length ?? 0)) / ROW_LENGTH;
      if (folder) this.folders.set(path, folder);
      else this.folders.delete(path);
      if (folder?.isUnsettled) this.unsettled.add(path);
      else this.unsettled.delete(path);
    }
  }
}

/** Every new process reads a whole copy, so all rows come first, as one array. The rest follows, and then its size. */
function encodeFrame({ updates, ...header }: Frame): Buffer {
  const folders = [...updates.values()].filter((folder) => folder !== undefined);
  const rest = serialize({
    ...header,
    paths: [...updates.keys()].filter((path) => updates.get(path)),
    gone: [...updates.keys()].filter((path) => !updates.get(path)),
    folders: folders.map((folder) => ({ ...folder, rows: folder.rows.length })),
  });
  const size = Buffer.alloc(4);
  size.writeUInt32LE(rest.length);
  const rows = folders.map(({ rows }) => new Uint8Array(rows.buffer, rows.byteOffset, rows.byteLength));
  return Buffer.concat([...rows, rest, size]);
}

function decodeFrame(bytes: Buffer): Frame {
  const restStart = bytes.length - 4 - bytes.readUInt32LE(bytes.length - 4);
  const { paths, gone, folders, ...header } = deserialize(bytes.subarray(restStart, -4));
  const updates: FolderUpdates = new Map(gone.map((path: BytePath) => [path, undefined]));
  for (let index = 0, offset = bytes.byteOffset; index < paths.length; index++) {
    const folder = folders[index];
    folder.rows = new Float64Array(bytes.buffer, offset, folder.rows);
    offset += folder.rows.byteLength;
    updates.set(paths[index], folder);
  }
  return { ...header, updates };
}
