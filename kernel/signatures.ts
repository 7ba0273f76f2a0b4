// Makes a block's signature: a bit for the hash of each run of 3 and of 4 bytes in it.
// A change here changes what stored indexes mean, so it needs a new format version.

const HASH_BITS = 15;
const HASHES = 1 << HASH_BITS;
const MIN_SIGNATURE_BYTES = 64;
/** A signature is halved while it keeps this many bits, in sixteenths, for each hash. */
const MIN_SIXTEENTHS_PER_HASH = 27;

/** A byte for each hash, since a store is cheaper than setting a bit. */
const seen = memory.data(HASHES, 16);

/** Folds the case of ASCII letters. The other bytes that it confuses only cost some precision. */
@inline
function fold(word: u32): u32 {
  return word | 0x20202020;
}

@inline
function hashOfFour(folded: u32): u32 {
  return (folded * 0x9e3779b1) >> (32 - HASH_BITS);
}

/** The factor's low byte is zero, which shifts the fourth byte out. */
@inline
function hashOfThree(folded: u32): u32 {
  return (folded * 0xb5297b00) >> (32 - HASH_BITS);
}

@inline
function see(word: u32): void {
  const folded = fold(word);
  store<u8>(hashOfFour(folded), 0xff, seen);
  store<u8>(hashOfThree(folded), 0xff, seen);
}

/** `word` holds the run's bytes, the first lowest. */
export function hashGram(word: u32, length: i32): u32 {
  return length === 4 ? hashOfFour(fold(word)) : hashOfThree(fold(word));
}

/** Adds the runs that start in [start, end), which reach 3 bytes further. */
export function addGrams(start: usize, end: usize): void {
  let at = start;
  for (; at + 8 <= end; at += 8) {
    see(load<u32>(at));
    see(load<u32>(at, 1));
    see(load<u32>(at, 2));
    see(load<u32>(at, 3));
    see(load<u32>(at, 4));
    see(load<u32>(at, 5));
    see(load<u32>(at, 6));
    see(load<u32>(at, 7));
  }
  for (; at < end; at++) see(load<u32>(at));
}

/** Writes the signature of what was added, starts afresh, and returns its size: a power of two, up to 4,096 bytes. */
export function takeSignature(output: usize): i32 {
  let count = 0;
  for (let hash: usize = 0; hash < usize(HASHES); hash += 32) {
    const bits = i8x16.bitmask(v128.load(seen + hash)) | (i8x16.bitmask(v128.load(seen + hash, 16)) << 16);
    store<i32>(output + (hash >> 3), bits);
    count += popcnt(bits);
  }
  memory.fill(seen, 0, HASHES);
  let size = HASHES >> 3;
  // A hash's bit is then the hash modulo the signature's size.
  while (size > MIN_SIGNATURE_BYTES && size * 4 * 16 >= count * MIN_SIXTEENTHS_PER_HASH) {
    size >>= 1;
    for (let at = output; at < output + size; at += 16) v128.store(at, v128.or(v128.load(at), v128.load(at + size)));
  }
  return size;
}
