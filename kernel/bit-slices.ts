// Signatures as the columns of a matrix. A row has one bit of each, so it answers for many blocks at once.
// A mask is a row of the columns still in question. Rows and masks are whole 64-bit words.

const square = memory.data(256 * 2, 16);

/** Writes the rows for 64 bytes of each signature, from `offset`. `table` has the addresses of `count` signatures. */
export function sliceSignatures(table: usize, count: i32, offset: usize, rows: usize, stride: usize): void {
  for (let first = 0; first < count; first += 16) {
    for (let part: usize = 0; part < 64; part += 16) {
      for (let column = 0; column < 16; column++) {
        const signature = load<usize>(table + usize(min(first + column, count - 1)) * 4);
        v128.store(square + usize(column) * 16, v128.load(signature + offset + part));
      }
      transposeSquare();
      for (let byte: usize = 0; byte < 16; byte++) {
        let bytes = v128.load(square + byte * 16);
        let at = rows + ((part + byte) * 8 + 8) * stride + usize(first >> 3);
        for (let bit = 0; bit < 8; bit++) {
          at -= stride;
          store<u16>(at, i8x16.bitmask(bytes));
          bytes = i8x16.add(bytes, bytes);
        }
      }
    }
  }
}

/** Interleaving the two halves four times transposes 16 by 16 bytes. */
function transposeSquare(): void {
  for (let round: usize = 0; round < 4; round++) {
    const source = square + (round & 1) * 256;
    const target = square + (~round & 1) * 256;
    for (let at: usize = 0; at < 128; at += 16) {
      const a = v128.load(source + at);
      const b = v128.load(source + at, 128);
      v128.store(target + at * 2, i8x16.shuffle(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23));
      v128.store(
        target + at * 2,
        i8x16.shuffle(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31),
        16,
      );
    }
  }
}

function checksum(row: usize, size: usize, seed: u32): u32 {
  let sum = (u64(seed) << 32) | 1;
  for (let at = row; at < row + size; at += 8) {
    sum = (sum ^ load<u64>(at)) * ((u64(0x9e3779b9) << 32) | 0x7f4a7c15);
    sum ^= sum >> 29;
  }
  return u32((sum * ((u64(0xbf58476d) << 32) | 0x1ce4e5b9)) >> 32);
}

/** Follows each of `count` rows with its checksum. Seeds count up, so a row is valid only in its place. */
export function sealRows(rows: usize, count: i32, size: usize, firstSeed: u32): void {
  for (let index = 0; index < count; index++) {
    const row = rows + usize(index) * (size + 4);
    store<u32>(row + size, checksum(row, size, firstSeed + index));
  }
}

/** Returns 1 if any column is left, 0 if none is, and -1 for a damaged row, which is not applied. */
export function narrowByRow(mask: usize, row: usize, size: usize, seed: u32): i32 {
  if (load<u32>(row + size) !== checksum(row, size, seed)) return -1;
  let left: u64 = 0;
  for (let at: usize = 0; at < size; at += 8) {
    const word = load<u64>(mask + at) & load<u64>(row + at);
    store<u64>(mask + at, word);
    left |= word;
  }
  return i32(left !== 0);
}

/** The same for signatures that have not been sliced. */
export function narrowBySignatures(mask: usize, table: usize, size: usize, bit: u32): i32 {
  let left: u64 = 0;
  for (let at: usize = 0; at < size; at += 8) {
    let kept: u64 = 0;
    for (let word = load<u64>(mask + at); word !== 0; word &= word - 1) {
      const signature = load<usize>(table + (at * 8 + usize(ctz(word))) * 4);
      kept |= u64((load<u8>(signature + (bit >> 3)) >> u8(bit & 7)) & 1) << ctz(word);
    }
    store<u64>(mask + at, kept);
    left |= kept;
  }
  return i32(left !== 0);
}

export function uniteMasks(mask: usize, other: usize, size: usize): void {
  for (let at: usize = 0; at < size; at += 8) store<u64>(mask + at, load<u64>(mask + at) | load<u64>(other + at));
}

/** Writes the numbers of a mask's columns, and returns how many there are. */
export function listColumns(mask: usize, size: usize, output: usize): i32 {
  let next = output;
  for (let at: usize = 0; at < size; at += 8) {
    for (let word = load<u64>(mask + at); word !== 0; word &= word - 1) {
      store<u32>(next, u32(at) * 8 + u32(ctz(word)));
      next += 4;
    }
  }
  return i32(next - output) >> 2;
}

/** Copies `count` sealed rows into wider ones. A damaged row comes out as all ones; tells whether none was. */
export function copyRows(rows: usize, count: i32, size: usize, firstSeed: u32, target: usize, stride: usize): bool {
  let isWhole = true;
  for (let index = 0; index < count; index++) {
    const row = rows + usize(index) * (size + 4);
    const isSound = load<u32>(row + size) === checksum(row, size, firstSeed + index);
    const ones: u64 = isSound ? 0 : -1;
    const copy = target + usize(index) * stride;
    for (let at: usize = 0; at < size; at += 8) store<u64>(copy + at, load<u64>(row + at) | ones);
    isWhole = isWhole && isSound;
  }
  return isWhole;
}
