// Lets a tree's copy leave out the contents that git has packed. It keeps hard links to the packs, which so outlive a
// command that repacks or deletes the repository. A file counts as packed only if its own bytes hash to an id in there,
// so no filter, setting or state of git's index can make the two differ.
import { linkSync, mkdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { type BytePath, toBytePath, toFsPath } from '../../../base/os/byte-path.js';
import { hash } from '../../../base/runtime/hash.js';
import { tolerating } from '../../../base/runtime/system-error.js';
import { NO_HARD_LINK } from '../file-operations.js';
import { Pack } from '../git/pack.js';
import { enclosingRepository, usesSha256 } from '../git/repository.js';
import { namesAt, statsAt } from '../tree.js';
import { NO_ACCESS } from './contents.js';

/** A content that is in none is looked for in each, so only the largest are linked. */
const MAX_PACKS = 8;
/** By default git makes no delta from a larger object. */
const MAX_BASE_BYTES = 512 << 20;
const ID_BYTES = { sha1: 20, sha256: 32 };
/** Room for `blob SIZE\0`, which git hashes before a content. */
export const BLOB_HEADER_BYTES = 32;

/** A pack's number, and an object's place in its index. */
export type PackedAt = [pack: number, place: number];

/** The links are named `NUMBER.ALGORITHM.pack` and `.idx`. */
export class LinkedPacks {
  readonly folder: string;
  private opened: Pack[] | undefined;
  private algorithm: keyof typeof ID_BYTES = 'sha1';

  constructor(folder: string) {
    this.folder = folder;
  }

  /** Whether the repository has dropped a pack, whose space only its link now holds. */
  get hasOrphan(): boolean {
    return this.names().some((name) => statSync(join(this.folder, name)).nlink === 1);
  }

  get isEmpty(): boolean {
    return this.packs().length === 0;
  }

  /** Links the packs of the repository around a folder, as far as the system allows. */
  link(root: BytePath): void {
    const repository = enclosingRepository(root);
    if (!repository) return;
    const source = `${repository.commonFolder}/objects/pack/`;
    const algorithm = usesSha256(repository) ? 'sha256' : 'sha1';
    tolerating([...NO_HARD_LINK, ...NO_ACCESS, 'ENOENT'], () => {
      const packs = namesAt(source).flatMap((name) => {
        const path = source + name.slice(0, -'.pack'.length);
        if (!name.endsWith('.pack') || !statsAt(`${path}.idx`)?.isFile()) return [];
        const stats = statsAt(source + name);
        return stats?.isFile() ? { path, size: stats.size } : [];
      });
      mkdirSync(this.folder, { recursive: true });
      packs.sort((a, b) => b.size - a.size);
      for (const [number, { path }] of packs.slice(0, MAX_PACKS).entries())
        for (const extension of ['pack', 'idx'])
          linkSync(toFsPath(`${path}.${extension}`), join(this.folder, `${number}.${algorithm}.${extension}`));
    });
    this.close();
  }

  /** Looks for a content, which follows `BLOB_HEADER_BYTES` that this may overwrite. */
  find(padded: Buffer): PackedAt | undefined {
    const packs = this.packs();
    const id = this.idOf(padded);
    for (const [number, pack] of packs.entries()) {
      const place = pack.find(id);
      if (place >= 0) return [number, place];
    }
    return undefined;
  }

  /** Returns undefined if the pack is damaged or gone. */
  read([number, place]: PackedAt): Buffer | undefined {
    try {
      const pack = this.packs()[number];
      const content = pack.read(place, MAX_BASE_BYTES);
      const id = this.idOf(Buffer.concat([Buffer.alloc(BLOB_HEADER_BYTES), content]));
      return id.equals(pack.idAt(place)) ? content : undefined;
    } catch {
      return undefined;
    }
  }

  clear(): void {
    this.close();
    rmSync(this.folder, { recursive: true, force: true });
  }

  close(): void {
    for (const pack of this.opened ?? []) pack.close();
    this.opened = undefined;
  }

  private idOf(padded: Buffer): Buffer {
    const header = `blob ${padded.length - BLOB_HEADER_BYTES}\0`;
    const object = padded.subarray(BLOB_HEADER_BYTES - header.length);
    object.write(header, 'latin1');
    return Buffer.from(hash(this.algorithm, object), 'hex');
  }

  private names(): string[] {
    return namesAt(toBytePath(this.folder)).sort();
  }

  private packs(): Pack[] {
    this.opened ??= this.names().flatMap((name) => {
      const [number, algorithm, extension] = name.split('.') as [string, keyof typeof ID_BYTES, string];
      this.algorithm = algorithm;
      return extension === 'idx' ? new Pack(join(this.folder, `${number}.${algorithm}`), ID_BYTES[algorithm]) : [];
    });
    return this.opened;
  }
}
