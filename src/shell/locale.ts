import type { Bytes } from './bytes.js';

type Lookup = (name: string) => Bytes | undefined;

/** The locale in force for a category such as `LC_COLLATE`. */
export function localeFor(category: string, variable: Lookup): Bytes {
  return variable('LC_ALL') || variable(category) || variable('LANG') || 'C';
}

/** Whether a character is a UTF-8 sequence, and not a byte. */
export function isUtf8(variable: Lookup): boolean {
  return /utf-?8/i.test(localeFor('LC_CTYPE', variable));
}
