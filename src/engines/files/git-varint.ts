/**
 * Reads the variable-length number of git's reftables and of its packs' offsets, and gives the place after it too.
 * The highest seven bits come first, and each further byte adds one, so that no number has two spellings.
 */
export function readVarint(bytes: Uint8Array, at: number): { value: number; end: number } {
  let value = bytes[at] & 127;
  while (bytes[at++] & 128) value = (value + 1) * 128 + (bytes[at] & 127);
  return { value, end: at };
}
