// What a sandbox's write gate has changed and refused. The gate appends to a file before it answers a call, so the reader
// is never behind, and is not woken for each.
import { closeSync, fstatSync, ftruncateSync, openSync, readSync, writeSync } from 'node:fs';
import { type BytePath, toText } from '../../base/os/byte-path.js';

/** A record is one of these, a path and a NUL. */
const TAGS = { gated: 'g', changed: 'c', refused: 'r', separated: 's', ownerKept: 'o' };
const MAX_CHANGED_PATHS = 200_000;
const CHUNK_BYTES = 1 << 20;

export function appendToLog(descriptor: number, kind: keyof typeof TAGS, path: BytePath = ''): void {
  writeSync(descriptor, `${TAGS[kind]}${path}\0`, null, 'latin1');
}

export class WriteLog {
  readonly descriptor: number;
  #offset = 0;
  #gateCount = 0;
  #isClosed = false;
  /** Undefined once there are too many. */
  #changed: Set<BytePath> | undefined = new Set();
  readonly #noted = { refused: new Set<string>(), separated: new Set<string>(), ownerKept: new Set<string>() };

  constructor(path: string) {
    this.descriptor = openSync(path, 'a+', 0o600);
  }

  /** Whether a gate has started. */
  get isGated(): boolean {
    return this.#gateCount > 0 || this.gateCount > 0;
  }

  /** How many have. */
  get gateCount(): number {
    this.#read();
    return this.#gateCount;
  }

  takeChanged(): Set<BytePath> | undefined {
    this.#read();
    const changed = this.#changed;
    this.#changed = new Set();
    return changed;
  }

  /** The files that were refused, that got a copy of their own, or that were not given to another owner. */
  take(kind: 'refused' | 'separated' | 'ownerKept'): string[] {
    this.#read();
    const paths = [...this.#noted[kind]];
    this.#noted[kind].clear();
    return paths;
  }

  get isLong(): boolean {
    return !this.#isClosed && fstatSync(this.descriptor).size > CHUNK_BYTES;
  }

  /** Frees the file's space. Call it only while the gate is paused. */
  shorten(): void {
    if (this.#isClosed) return;
    this.#read();
    ftruncateSync(this.descriptor);
    this.#offset = 0;
  }

  close(): void {
    this.#read();
    if (!this.#isClosed) closeSync(this.descriptor);
    this.#isClosed = true;
  }

  #read(): void {
    if (this.#isClosed) return;
    for (let { size } = fstatSync(this.descriptor); this.#offset < size; ) {
      const chunk = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, size - this.#offset));
      const text = chunk.toString('latin1', 0, readSync(this.descriptor, chunk, 0, chunk.length, this.#offset));
      const records = text.split('\0').slice(0, -1);
      if (records.length === 0) return;
      for (const record of records) this.#add(record[0], record.slice(1));
      this.#offset += text.lastIndexOf('\0') + 1;
    }
  }

  #add(tag: string, path: BytePath): void {
    if (tag === TAGS.gated) this.#gateCount++;
    else if (tag === TAGS.refused) this.#noted.refused.add(toText(path));
    else if (tag === TAGS.separated) this.#noted.separated.add(toText(path));
    else if (tag === TAGS.ownerKept) this.#noted.ownerKept.add(toText(path));
    else if (this.#changed && this.#changed.add(path).size > MAX_CHANGED_PATHS) this.#changed = undefined;
  }
}
