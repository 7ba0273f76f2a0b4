// The vocabulary: a hash table from a token's bytes to its rank. scripts/build-vocabularies.js has the layout.

export const NO_RANK: u32 = 0x7fffffff;

const RANK_BITS: u32 = 18;
const RANK_MASK: u32 = (1 << RANK_BITS) - 1;
const LONGEST_TOKEN: usize = 128;
export const SCRAMBLE: u64 = 0x9e3779b97f4a7c15;

let slots: usize = 0;
let slotBits: u32 = 0;
let offsets: usize = 0;
let spellings: usize = 0;

export function useRanks(slotTable: usize, bits: u32, offsetTable: usize, spellingTable: usize): void {
  slots = slotTable;
  slotBits = bits;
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

export function rankOf(start: usize, length: usize): u32 {
  if (length > LONGEST_TOKEN) return NO_RANK;
  const hash = hashOf(start, length);
  const tag = tagOf(hash);
  let slot = u32(hash >> (64 - slotBits));
  for (let entry = load<u32>(slots + slot * 4); entry !== 0; entry = load<u32>(slots + slot * 4)) {
    const rank = entry ^ tag;
    if (rank <= RANK_MASK && spells(rank, start, length)) return rank;
    slot = (slot + 1) & ((1 << slotBits) - 1);
  }
  return NO_RANK;
}

/** Fills the empty slots from the spellings. Common tokens have low ranks, and so get the slots that they hash to. */
export function indexRanks(count: u32): void {
  for (let rank: u32 = 0; rank < count; rank++) {
    const offset = load<u32>(offsets + rank * 4);
    const hash = hashOf(spellings + offset, load<u32>(offsets + rank * 4, 4) - offset);
    let slot = u32(hash >> (64 - slotBits));
    while (load<u32>(slots + slot * 4) !== 0) slot = (slot + 1) & ((1 << slotBits) - 1);
    store<u32>(slots + slot * 4, tagOf(hash) | rank);
  }
}
