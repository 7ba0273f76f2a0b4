// Makes a block's signature: a bit for the hash of each run of 3 and of 4 bytes in it, with ASCII letters in
// lower case, and of each run of 4 as it is written.
// A change here changes what stored indexes mean, so it needs a new format version.

const HASH_BITS = 15;
const HASHES = 1 << HASH_BITS;
const MIN_SIGNATURE_BYTES = 64;
/** A signature is halved while it keeps this many bits, in sixteenths, for each hash. */
const MIN_SIXTEENTHS_PER_HASH = 25;

/** A byte for each hash, since a store is cheaper than setting a bit. */
const seen = memory.data(HASHES, 16);

const FOLDED_BYTES: usize = 2048;
const folded = memory.data(i32(FOLDED_BYTES) + 16, 16);

@inline
function hashOfFour(word: u32): u32 {
  return (word * 0x9e3779b1) >> (32 - HASH_BITS);
}

/** The factor's low byte is zero, which shifts the fourth byte out. */
@inline
function hashOfThree(word: u32): u32 {
  return (word * 0xb5297b00) >> (32 - HASH_BITS);
}

@inline
function see(lower: u32, written: u32): void {
  store<u8>(hashOfThree(lower), 0xff, seen);
  store<u8>(hashOfFour(lower), 0xff, seen);
  store<u8>(hashOfFour(written), 0xff, seen);
}

/** `word` holds the run's bytes, the first lowest. */
export function hashGram(word: u32, length: i32): u32 {
  return length === 4 ? hashOfFour(word) : hashOfThree(word);
}

/** Adds the runs that start in [start, end), which reach 3 bytes further. */
export function addGrams(start: usize, end: usize): void {
  for (let text = start; text < end; text += FOLDED_BYTES) {
    const length = min(FOLDED_BYTES, end - text);
    foldCase(text, length + 3);
    let at: usize = 0;
    for (; at + 4 <= length; at += 4) {
      see(load<u32>(at, folded), load<u32>(text + at));
      see(load<u32>(at, folded + 1), load<u32>(text + at, 1));
      see(load<u32>(at, folded + 2), load<u32>(text + at, 2));
      see(load<u32>(at, folded + 3), load<u32>(text + at, 3));
    }
    for (; at < length; at++) see(load<u32>(at, folded), load<u32>(text + at));
  }
}

function foldCase(text: usize, length: usize): void {
  for (let at: usize = 0; at < length; at += 16) {
    const bytes = v128.load(text + at);
    const isCapital = i8x16.lt_u(i8x16.sub(bytes, i8x16.splat(0x41)), i8x16.splat(26));
    v128.store(folded + at, v128.or(bytes, v128.and(isCapital, i8x16.splat(0x20))));
  }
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
