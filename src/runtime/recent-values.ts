const MAX_VALUES = 256;
const MAX_KEY_CHARACTERS = 256 << 10;

/** Remembers what was compiled from short texts. Past its bounds, the oldest go. */
export class RecentValues<T> {
  private readonly values = new Map<string, T>();
  private keyCharacters = 0;

  get(key: string, make: () => T): T {
    const known = this.values.get(key);
    if (known !== undefined) return known;
    const value = make();
    this.values.set(key, value);
    this.keyCharacters += key.length;
    for (const oldest of this.values.keys()) {
      if (this.values.size <= MAX_VALUES && this.keyCharacters <= MAX_KEY_CHARACTERS) break;
      this.values.delete(oldest);
      this.keyCharacters -= oldest.length;
    }
    return value;
  }
}
