// Makes a block's signature: a bit for the hash of each gram in it. The grams are every run of 4 bytes, in either case,
// and the 6 bytes around each junction of two words, such as `ad_fil` in `read_file`, both as written and in either case.
// A change here changes what stored indexes mean, so it needs a new format version.

/** With more, `seen` and the text would not fit in the processor's first cache together. */
const HASH_BITS = 14;
const HASHES = 1 << HASH_BITS;
const MIN_SIGNATURE_BYTES = 64;
/** A signature is halved while it keeps this many bits, in sixteenths, for each hash. */
const MIN_SIXTEENTHS_PER_HASH = 39;

/** A byte for each hash, since a store is cheaper than setting a bit. */
const seen = memory.data(HASHES, 16);

/** Folds the case of ASCII letters. The other bytes that it confuses only cost some precision. */
const FOLD: u32 = 0x20202020;
const FACTOR: u32 = 0x9e3779b1;
/** Loaded once: the engine would build a vector constant anew at each use. */
const vectorWords = memory.data<u32>([FOLD, FACTOR, 0x1f1f1f1f, 0x9a9a9a9a]);

/** `word` holds the gram's bytes, the first lowest. */
export function hashOfFour(word: u32): u32 {
  return ((word | FOLD) * FACTOR) >> (32 - HASH_BITS);
}

/** `tail` holds the last two bytes. */
export function hashOfSix(word: u32, tail: u32, folded: bool): u32 {
  return hashOfJunction((u64(tail) << 32) | word, folded);
}

@inline
function hashOfJunction(bytes: u64, folded: bool): u32 {
  const gram = folded ? (bytes << 16) | 0x2020202020200000 : bytes << 16;
  return u32((gram * ((u64(folded ? FACTOR : 0xbf58476d) << 32) | 0x7f4a7c15)) >> (64 - HASH_BITS));
}

/** Adds the grams that start in [start, end), which reach up to 5 bytes further. It may add a few after them. */
export function addGrams(start: usize, end: usize): void {
  const fold = v128.load32_splat(vectorWords);
  const factor = v128.load32_splat(vectorWords, 4);
  for (let at = start; at < end; at += 16) {
    const first = hashesOfFour(at, fold, factor);
    const second = hashesOfFour(at + 1, fold, factor);
    const third = hashesOfFour(at + 2, fold, factor);
    const fourth = hashesOfFour(at + 3, fold, factor);
    seeFour(first);
    seeFour(second);
    seeFour(third);
    seeFour(fourth);
  }
  addJunctions(start, end);
}

@inline
function hashesOfFour(at: usize, fold: v128, factor: v128): v128 {
  return i32x4.shr_u(i32x4.mul(v128.or(v128.load(at), fold), factor), 32 - HASH_BITS);
}

@inline
function seeFour(hashes: v128): void {
  const low = i64x2.extract_lane(hashes, 0);
  const high = i64x2.extract_lane(hashes, 1);
  store<u8>(u32(low), 0xff, seen);
  store<u8>(u32(low >> 32), 0xff, seen);
  store<u8>(u32(high), 0xff, seen);
  store<u8>(u32(high >> 32), 0xff, seen);
}

/** `JUNCTION` in gram-query.ts is the same rule. */
function addJunctions(start: usize, end: usize): void {
  const fold = v128.load32_splat(vectorWords);
  const shift = v128.load32_splat(vectorWords, 8);
  const bound = v128.load32_splat(vectorWords, 12);
  // Of 64 bytes, the first 61 have the three after them that the rule looks at.
  for (let at = start; at < end; at += 61) {
    let letters: u64 = 0;
    let small: u64 = 0;
    for (let part: usize = 0; part < 64; part += 16) {
      const bytes = v128.load(at + part);
      letters |= u64(i8x16.bitmask(i8x16.gt_s(bound, i8x16.add(v128.or(bytes, fold), shift)))) << part;
      small |= u64(i8x16.bitmask(i16x8.shl(bytes, 2))) << part;
    }
    const separated = (letters >> 1) & ~(letters >> 2);
    const humped = ((letters & small) >> 2) & ~(small >> 3);
    let places = (separated | humped) & (letters >> 3);
    if (end - at < 61) places &= (u64(1) << (end - at)) - 1;
    for (; places !== 0; places &= places - 1) {
      const bytes = load<u64>(at + usize(ctz(places)));
      store<u8>(hashOfJunction(bytes, false), 0xff, seen);
      store<u8>(hashOfJunction(bytes, true), 0xff, seen);
    }
  }
}

/** Writes the signature of what was added, starts afresh, and returns its size: a power of two, up to 2,048 bytes. */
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
