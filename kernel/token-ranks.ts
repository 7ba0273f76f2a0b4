// The vocabulary: a hash table from a token's bytes to its rank. scripts/build-vocabularies.js has the layout.

export const NO_RANK: u32 = 0x7fffffff;

const RANK_BITS: u32 = 18;
const RANK_MASK: u32 = (1 << RANK_BITS) - 1;
const LONGEST_TOKEN: usize = 128;
export const SCRAMBLE: u64 = (u64(0x9e3779b9) << 32) | 0x7f4a7c15;

/** A bucket is four slots, which are tested at once. A full one spills into the next. */
let buckets: usize = 0;
let bucketBits: u32 = 0;
/** The rank of every two bytes, which is what merging asks for most. */
let pairs: usize = 0;
let offsets: usize = 0;
let spellings: usize = 0;

export function useRanks(
  bucketTable: usize,
  bits: u32,
  pairTable: usize,
  offsetTable: usize,
  spellingTable: usize,
): void {
  buckets = bucketTable;
  bucketBits = bits;
  pairs = pairTable;
  offsets = offsetTable;
  spellings = spellingTable;
}

/** The last 1 to 8 bytes of a text that has `left` to go. */
@inline
function loadTail(at: usize, left: usize): u64 {
  return load<u64>(at) << (64 - u64(left) * 8);
}

@inline
function hashOf(start: usize, length: usize): u64 {
  let hash = u64(length);
  let at: usize = 0;
  for (; at + 8 < length; at += 8) hash = rotl<u64>((hash ^ load<u64>(start + at)) * SCRAMBLE, 29);
  hash = (hash ^ loadTail(start + at, length - at)) * SCRAMBLE;
  return (hash ^ (hash >> 32)) * SCRAMBLE;
}

/** A slot holds these bits above its rank, so that a miss seldom reads a spelling. They are never all 0. */
@inline
function tagOf(hash: u64): u32 {
  return (u32(hash >> 8) & ~RANK_MASK) | (1 << RANK_BITS);
}

@inline
function spells(rank: u32, start: usize, length: usize): bool {
  const offset = load<u32>(offsets + rank * 4);
  if (load<u32>(offsets + rank * 4, 4) - offset !== length) return false;
  const spelling = spellings + offset;
  let at: usize = 0;
  for (; at + 8 < length; at += 8) if (load<u64>(start + at) !== load<u64>(spelling + at)) return false;
  return loadTail(start + at, length - at) === loadTail(spelling + at, length - at);
}

@inline
export function rankOfPair(start: usize): u32 {
  return load<u32>(pairs + usize(load<u16>(start)) * 4);
}

export function rankOf(start: usize, length: usize): u32 {
  if (length > LONGEST_TOKEN) return NO_RANK;
  const hash = hashOf(start, length);
  const tag = tagOf(hash);
  let bucket = u32(hash >> (64 - bucketBits));
  let slots: usize;
  do {
    slots = buckets + bucket * 16;
    const untagged = v128.xor(v128.load(slots), i32x4.splat(tag));
    for (let hits = i32x4.bitmask(i32x4.le_u(untagged, i32x4.splat(RANK_MASK))); hits !== 0; hits &= hits - 1) {
      const rank = load<u32>(slots + ctz(hits) * 4) & RANK_MASK;
      if (spells(rank, start, length)) return rank;
    }
    bucket = (bucket + 1) & ((1 << bucketBits) - 1);
  } while (load<u32>(slots, 12) !== 0);
  return NO_RANK;
}

/** Fills the buckets and the pairs from the spellings. Common tokens have low ranks, and so do not spill. */
export function indexRanks(count: u32): void {
  for (let pair = 0; pair < 1 << 16; pair++) store<u32>(pairs + pair * 4, NO_RANK);
  for (let rank: u32 = 0; rank < count; rank++) {
    const offset = load<u32>(offsets + rank * 4);
    const length = load<u32>(offsets + rank * 4, 4) - offset;
    if (length === 2) store<u32>(pairs + usize(load<u16>(spellings + offset)) * 4, rank);
    const hash = hashOf(spellings + offset, length);
    let slot = u32(hash >> (64 - bucketBits)) * 4;
    while (load<u32>(buckets + slot * 4) !== 0) slot = (slot + 1) & ((4 << bucketBits) - 1);
    store<u32>(buckets + slot * 4, tagOf(hash) | rank);
  }
}
