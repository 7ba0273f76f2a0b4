// The channel for a regular file.
import { closeSync, fstatSync, readSync, type Stats, writeSync } from 'node:fs';
import { processSystem } from '../../../base/os/processes/system.js';
import { systemErrorCode } from '../../../base/runtime/errors.js';
import { systemError, tolerating } from '../../../base/runtime/system-error.js';
import { CHUNK_BYTES, CountedChannel, copyOfScratch, LINE_BYTES, NO_BYTES, readBytewise, scratch } from './channel.js';

interface FileUse {
  /** Nobody else knows the descriptor, and it is only read. */
  isPrivate?: boolean;
  borrowed?: boolean;
  onClose?(): void;
}

/** A regular file, or anything else that never makes its reader wait. */
export class FileChannel extends CountedChannel {
  private openFd: number | undefined;
  private readonly use: FileUse;
  /** Node cannot seek, so the offset is kept here until a program shares it. */
  private position: number | null;
  /** Bytes that were given back, on a system where the shared offset cannot be moved. */
  private pending: Buffer = NO_BYTES;
  private lastTaken: Buffer = NO_BYTES;

  constructor(fd: number, use: FileUse) {
    super();
    this.openFd = fd;
    this.use = use;
    this.position = use.isPrivate ? 0 : null;
  }

  get fd(): number {
    if (this.openFd === undefined) throw systemError('EBADF');
    return this.openFd;
  }

  override take(limit = CHUNK_BYTES): Buffer {
    if (this.pending.length > 0) {
      this.lastTaken = this.pending.subarray(0, limit);
      this.pending = this.pending.subarray(limit);
    } else if (limit > CHUNK_BYTES && limit !== Infinity) {
      const buffer = Buffer.allocUnsafe(limit);
      this.lastTaken = buffer.subarray(0, this.read(buffer, limit));
    } else {
      this.lastTaken = copyOfScratch(this.read(scratch, Math.min(limit, CHUNK_BYTES)));
    }
    return this.lastTaken;
  }

  override takeThrough(delimiter: number, limit = CHUNK_BYTES): Buffer | undefined {
    if (this.position === null && this.pending.length === 0 && !processSystem().seekBy) {
      this.lastTaken = readBytewise((into) => this.read(into, 1), delimiter, limit) ?? NO_BYTES;
    } else {
      const bytes = this.take(Math.min(limit, LINE_BYTES));
      this.giveBack(bytes.length - (bytes.indexOf(delimiter) + 1 || bytes.length));
    }
    return this.lastTaken;
  }

  override giveBack(count: number): void {
    if (count === 0) return;
    const kept = this.lastTaken.length - count;
    if (this.position !== null) this.position -= count;
    else if (processSystem().seekBy) processSystem().seekBy?.(this.fd, -count);
    else this.pending = Buffer.concat([this.lastTaken.subarray(kept), this.pending]);
    this.lastTaken = this.lastTaken.subarray(0, kept);
  }

  override put(bytes: Buffer): undefined {
    for (let written = 0; written < bytes.length; ) written += writeSync(this.fd, bytes, written);
  }

  override stat(): Stats {
    return fstatSync(this.fd);
  }

  descriptorForProgram(): number {
    let behind = this.position ?? 0;
    this.position = null;
    const { seekBy } = processSystem();
    if (behind > 0) seekBy?.(this.fd, behind);
    while (behind > 0 && !seekBy) behind -= this.read(scratch, Math.min(behind, CHUNK_BYTES)) || behind;
    return this.fd;
  }

  protected close(): void {
    const { fd } = this;
    this.openFd = undefined;
    // A sandbox refuses some contents only now, and says so itself. As in bash, the script goes on.
    if (!this.use.borrowed) tolerating(['EROFS'], () => closeSync(fd));
    this.use.onClose?.();
  }

  private read(into: Buffer, length: number): number {
    try {
      const count = readSync(this.fd, into, 0, length, this.position);
      if (this.position !== null) this.position += count;
      return count;
    } catch (error) {
      if (this.position === null || systemErrorCode(error) !== 'ESPIPE') throw error;
      this.position = null;
      return this.read(into, length);
    }
  }
}
