// Embeddings. A vector is `width` signed bytes, then the f32 that scales them to a length of 1. `width` is a multiple of 16.

/** Writes the vector for the sum of `count` rows of f32, whose addresses are in `list`. `sum` has room for one row. */
export function poolRows(list: usize, count: usize, width: usize, sum: usize, vector: usize): void {
  let peaks = f32x4.splat(0);
  for (let offset: usize = 0; offset < width * 4; offset += 64) {
    let a = f32x4.splat(0);
    let b = a;
    let c = a;
    let d = a;
    for (let entry = list; entry < list + count * 4; entry += 4) {
      const row = load<usize>(entry) + offset;
      a = f32x4.add(a, v128.load(row));
      b = f32x4.add(b, v128.load(row, 16));
      c = f32x4.add(c, v128.load(row, 32));
      d = f32x4.add(d, v128.load(row, 48));
    }
    v128.store(sum + offset, a);
    v128.store(sum + offset, b, 16);
    v128.store(sum + offset, c, 32);
    v128.store(sum + offset, d, 48);
    peaks = f32x4.max(peaks, f32x4.max(largerMagnitude(a, b), largerMagnitude(c, d)));
  }
  const low = max(f32x4.extract_lane(peaks, 0), f32x4.extract_lane(peaks, 1));
  const peak = max(low, max(f32x4.extract_lane(peaks, 2), f32x4.extract_lane(peaks, 3)));
  const step: f32 = peak > 0 ? 127 / peak : 0;
  let squares = 0;
  for (let at: usize = 0; at < width; at++) {
    const value = i32(nearest(load<f32>(sum + at * 4) * step));
    store<i8>(vector + at, value);
    squares += value * value;
  }
  store<f32>(vector + width, squares > 0 ? 1 / sqrt(f32(squares)) : 0);
}

function largerMagnitude(a: v128, b: v128): v128 {
  return f32x4.max(f32x4.abs(a), f32x4.abs(b));
}

/** Writes an f32 for each of `count` vectors: its dot product with `query`, which is `width` values of i16. */
export function scanVectors(query: usize, vectors: usize, count: usize, width: usize, output: usize): void {
  for (let index: usize = 0; index < count; index++) {
    const vector = vectors + index * (width + 4);
    let low = i32x4.splat(0);
    let high = low;
    for (let at: usize = 0; at < width; at += 16) {
      low = i32x4.add(low, i32x4.dot_i16x8_s(v128.load8x8_s(vector + at), v128.load(query + at * 2)));
      high = i32x4.add(high, i32x4.dot_i16x8_s(v128.load8x8_s(vector + at, 8), v128.load(query + at * 2, 16)));
    }
    const sums = i32x4.add(low, high);
    const half = i32x4.extract_lane(sums, 0) + i32x4.extract_lane(sums, 1);
    const dot = half + i32x4.extract_lane(sums, 2) + i32x4.extract_lane(sums, 3);
    store<f32>(output + index * 4, f32(dot) * load<f32>(vector + width));
  }
}
