const MAX_KEY_LENGTH = 4096;

/** Remembers what `make` returns for short texts. It starts afresh when full, which keeps a hit to one look-up. */
export function boundedCache<T>(capacity: number, make: (text: string) => T): (text: string) => T {
  const known = new Map<string, T>();
  return (text) => {
    if (text.length > MAX_KEY_LENGTH) return make(text);
    let value = known.get(text);
    if (value === undefined) {
      value = make(text);
      if (known.size >= capacity) known.clear();
      known.set(text, value);
    }
    return value;
  };
}
