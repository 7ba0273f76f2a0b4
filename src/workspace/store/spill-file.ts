import { closeSync, openSync, unlinkSync, writeFileSync } from 'node:fs';
import type { Rows } from '../index/segment.js';
import { newTemporaryPath } from './cache-folder.js';

/** Holds new segments until the index is saved. It has no name, so it goes when the process does. */
export class SpillFile {
  private readonly indexPath: string;
  private descriptor: number | undefined;
  private size = 0;
  private hasFailed = false;

  constructor(indexPath: string) {
    this.indexPath = indexPath;
  }

  /** Gives the rows a place in memory if the disk has none. */
  append(pieces: () => Iterable<Buffer>): Rows {
    try {
      if (!this.hasFailed) return this.write(pieces());
    } catch {
      this.hasFailed = true;
    }
    return Buffer.concat(Array.from(pieces(), (piece) => Buffer.from(piece)));
  }

  /** Forgets all rows. It can be used again. */
  close(): void {
    if (this.descriptor !== undefined) closeSync(this.descriptor);
    this.descriptor = undefined;
    this.size = 0;
    this.hasFailed = false;
  }

  private write(pieces: Iterable<Buffer>): Rows {
    if (this.descriptor === undefined) {
      const path = newTemporaryPath(this.indexPath);
      this.descriptor = openSync(path, 'wx+', 0o600);
      unlinkSync(path);
    }
    const rows = { descriptor: this.descriptor, offset: this.size };
    for (const piece of pieces) {
      writeFileSync(this.descriptor, piece);
      this.size += piece.length;
    }
    return rows;
  }
}
