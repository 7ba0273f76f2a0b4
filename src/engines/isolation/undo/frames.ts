// A file that only grows, by frames with a checksum. A frame that a kill or a power cut left unfinished reads as missing.
import { closeSync, constants, fstatSync, ftruncateSync, openSync, readSync, writeSync } from 'node:fs';
import { crc32 } from 'node:zlib';

/** A frame starts with its payload's length and CRC-32. */
const HEADER_BYTES = 8;

export class FrameFile {
  size: number;
  private readonly descriptor: number;

  constructor(path: string) {
    this.descriptor = openSync(path, constants.O_RDWR | constants.O_CREAT, 0o600);
    this.size = fstatSync(this.descriptor).size;
  }

  /** Returns the new frame's position. */
  append(payload: Uint8Array): number {
    const frame = Buffer.concat([Buffer.alloc(HEADER_BYTES), payload]);
    frame.writeUInt32LE(payload.length, 0);
    frame.writeUInt32LE(crc32(payload), 4);
    const position = this.size;
    for (let done = 0; done < frame.length; )
      done += writeSync(this.descriptor, frame, done, frame.length - done, position + done);
    this.size += frame.length;
    return position;
  }

  /** The payload has a buffer of its own, so it is aligned for any typed array. */
  read(position: number): Buffer | undefined {
    const header = Buffer.alloc(HEADER_BYTES);
    readSync(this.descriptor, header, 0, HEADER_BYTES, position);
    const length = header.readUInt32LE(0);
    if (length === 0 || position + HEADER_BYTES + length > this.size) return undefined;
    const payload = Buffer.allocUnsafeSlow(length);
    readSync(this.descriptor, payload, 0, length, position + HEADER_BYTES);
    return crc32(payload) === header.readUInt32LE(4) ? payload : undefined;
  }

  /** Reads the frames up to the first that is not whole, and drops the rest. */
  readAll(): Buffer[] {
    const frames: Buffer[] = [];
    let position = 0;
    for (let frame = this.read(0); frame; frame = this.read(position)) {
      frames.push(frame);
      position += HEADER_BYTES + frame.length;
    }
    this.truncate(position);
    return frames;
  }

  truncate(size: number): void {
    if (size !== this.size) ftruncateSync(this.descriptor, size);
    this.size = size;
  }

  close(): void {
    closeSync(this.descriptor);
  }
}
