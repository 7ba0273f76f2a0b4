// SIMD search for any of a few literals. src/regex/prefilter.ts writes the tables.
import { spend } from './fuel';

/** One literal, by its two rarest bytes. */
const RARE_PAIR = 0;
/** Several literals, by the low halves of four bytes. */
const LOW_NIBBLES = 1;

const TABLES: usize = 16;
const LITERALS: usize = TABLES + 8 * 16;
const LITERAL_SIZE: usize = 48;
const BLOCK: usize = 256 << 10;

/** Followed by four low-nibble tables, four high-nibble tables, and the literals. */
@unmanaged
export class Prefilter {
  method: i32;
  literalCount: i32;
  firstOffset: usize;
  secondOffset: usize;
}

/** Followed by 16 bytes of text and a 16-byte mask of the bits that must agree with it. */
@unmanaged
class Literal {
  length: usize;
  /** Where in the literal the four bytes in the tables begin. */
  windowOffset: usize;
  bucket: i32;
}

/** An address inside the first literal found in [start, end), or `end`. */
export function findLiteral(filter: Prefilter, start: usize, end: usize): usize {
  for (let from = start; from < end; from += BLOCK) {
    const to = min(from + BLOCK, end);
    let found: usize;
    if (filter.method === RARE_PAIR) found = scanPair(filter, from, to, end);
    else if (filter.method === LOW_NIBBLES) found = scanNibbles<u8>(filter, start, from, to, end);
    else found = scanNibbles<u16>(filter, start, from, to, end);
    if (found !== 0) return found;
    spend(i32(to - from));
  }
  return end;
}

function literalAt(filter: Prefilter, index: i32): usize {
  return changetype<usize>(filter) + LITERALS + usize(index) * LITERAL_SIZE;
}

function occursAt(literal: usize, at: usize, end: usize): bool {
  const difference = v128.xor(v128.and(v128.load(at), v128.load(literal, 32)), v128.load(literal, 16));
  return !v128.any_true(difference) && at + changetype<Literal>(literal).length <= end;
}

function scanPair(filter: Prefilter, from: usize, to: usize, end: usize): usize {
  const literal = literalAt(filter, 0);
  const first = filter.firstOffset;
  const second = filter.secondOffset;
  const firstByte = v128.load8_splat(literal + first, 16);
  const secondByte = v128.load8_splat(literal + second, 16);
  // One mask for both bytes keeps the loop short. The full comparison sorts out what it lets through.
  const care = v128.and(v128.load8_splat(literal + first, 32), v128.load8_splat(literal + second, 32));
  const a = v128.and(firstByte, care);
  const b = v128.and(secondByte, care);
  const zero = i8x16.splat(0);
  for (let at = from; at < to; at += 64) {
    const p = at + first;
    const q = at + second;
    const d0 = v128.and(v128.or(v128.xor(v128.load(p), a), v128.xor(v128.load(q), b)), care);
    const d1 = v128.and(v128.or(v128.xor(v128.load(p, 16), a), v128.xor(v128.load(q, 16), b)), care);
    const d2 = v128.and(v128.or(v128.xor(v128.load(p, 32), a), v128.xor(v128.load(q, 32), b)), care);
    const d3 = v128.and(v128.or(v128.xor(v128.load(p, 48), a), v128.xor(v128.load(q, 48), b)), care);
    if (i8x16.bitmask(i8x16.eq(i8x16.min_u(i8x16.min_u(d0, d1), i8x16.min_u(d2, d3)), zero)) === 0) continue;
    let candidates = zeroLanes(d0) | (zeroLanes(d1) << 16) | (zeroLanes(d2) << 32) | (zeroLanes(d3) << 48);
    for (; candidates !== 0; candidates &= candidates - 1) {
      const candidate = at + usize(ctz(candidates));
      if (occursAt(literal, candidate, end)) return candidate;
    }
  }
  return 0;
}

function zeroLanes(lanes: v128): u64 {
  return u64(i8x16.bitmask(i8x16.eq(lanes, i8x16.splat(0))));
}

/** Each table maps half a byte to the buckets of literals that have it. `Width` is u16 to use both halves. */
function scanNibbles<Width>(filter: Prefilter, start: usize, from: usize, to: usize, end: usize): usize {
  const tables = changetype<usize>(filter) + TABLES;
  const t0 = v128.load(tables);
  const t1 = v128.load(tables, 16);
  const t2 = v128.load(tables, 32);
  const t3 = v128.load(tables, 48);
  const nibble = i8x16.splat(15);
  for (let at = from; at < to; at += 16) {
    let buckets = v128.and(
      v128.and(lookUp(t0, v128.load(at), nibble), lookUp(t1, v128.load(at, 1), nibble)),
      v128.and(lookUp(t2, v128.load(at, 2), nibble), lookUp(t3, v128.load(at, 3), nibble)),
    );
    if (sizeof<Width>() === 2) {
      buckets = v128.and(buckets, lookUp(v128.load(tables, 64), i16x8.shr_u(v128.load(at), 4), nibble));
      buckets = v128.and(buckets, lookUp(v128.load(tables, 80), i16x8.shr_u(v128.load(at, 1), 4), nibble));
      buckets = v128.and(buckets, lookUp(v128.load(tables, 96), i16x8.shr_u(v128.load(at, 2), 4), nibble));
      buckets = v128.and(buckets, lookUp(v128.load(tables, 112), i16x8.shr_u(v128.load(at, 3), 4), nibble));
    }
    if (!v128.any_true(buckets)) continue;
    const found = confirm(filter, buckets, at, start, end);
    if (found !== 0) return found;
  }
  return 0;
}

function lookUp(table: v128, bytes: v128, nibble: v128): v128 {
  return i8x16.swizzle(table, v128.and(bytes, nibble));
}

const laneBuckets = memory.data(16, 16);

function confirm(filter: Prefilter, buckets: v128, at: usize, start: usize, end: usize): usize {
  v128.store(laneBuckets, buckets);
  for (let lanes = zeroLanes(buckets) ^ 0xffff; lanes !== 0; lanes &= lanes - 1) {
    const window = at + usize(ctz(lanes));
    const wanted: i32 = load<u8>(laneBuckets + usize(ctz(lanes)));
    for (let index = 0; index < filter.literalCount; index++) {
      const literal = changetype<Literal>(literalAt(filter, index));
      if ((wanted & literal.bucket) === 0 || window < start + literal.windowOffset) continue;
      if (occursAt(changetype<usize>(literal), window - literal.windowOffset, end)) return window;
    }
    spend(filter.literalCount * 2);
  }
  return 0;
}
