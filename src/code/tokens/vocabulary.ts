import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { systemErrorCode, UnderpinError } from '../../runtime/errors.js';
import { type Kernel, kernel } from '../../runtime/kernel.js';
import type { Encoding } from './encoding.js';

/** Addresses in the kernel's memory. */
export interface Vocabulary {
  tables: number;
  memo: number;
}

const CACHE_LINE = 64;

const loaded = new WeakMap<Kernel, Partial<Record<Encoding, Vocabulary>>>();

/** The vocabulary in this thread's present kernel, read on its first use there. */
export function vocabularyOf(encoding: Encoding): Vocabulary {
  const owner = kernel();
  const known = loaded.get(owner)?.[encoding];
  if (known) return known;
  const image = readImage(encoding);
  const memoBytes: number = owner.call.tokenMemoBytes.value;
  const memo = Math.ceil(owner.call.allocate(CACHE_LINE + memoBytes + image.length) / CACHE_LINE) * CACHE_LINE;
  const vocabulary = { memo, tables: memo + memoBytes };
  owner.bytes.fill(0, memo, vocabulary.tables).set(image, vocabulary.tables);
  loaded.set(owner, { ...loaded.get(owner), [encoding]: vocabulary });
  return vocabulary;
}

function readImage(encoding: Encoding): Buffer {
  // Relative to the bundle.
  const path = fileURLToPath(new URL(`../vocabularies/${encoding}.bin`, import.meta.url));
  let problem = 'is damaged';
  try {
    const image = readFileSync(path);
    // The file starts with its own size.
    if (image.length >= 4 && image.readUInt32LE() === image.length) return image;
  } catch (error) {
    problem = `cannot be read (${systemErrorCode(error)})`;
  }
  const advice = 'Run "npm run build" in the package, or install it again.';
  throw new UnderpinError('KERNEL_UNAVAILABLE', `The vocabulary ${path} ${problem}. ${advice}`);
}
