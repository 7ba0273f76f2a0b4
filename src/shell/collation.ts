import { LOCALE_CATEGORIES, type Locale, loadLocale } from '../os/locales.js';
import type { Bytes } from './bytes.js';
import { isUtf8, localeFor } from './locale.js';

type Lookup = (name: string) => Bytes | undefined;

const PLAIN = /^(C|POSIX|C\.utf-?8)$/i;
const MAX_LOCALES = 64;

const loaded = new Map<string, ReturnType<typeof loadLocale>>();

/** The locale that a program would have for `category`: `'plain'` if that is like C, `undefined` if it is unknown. */
export function installedLocale(category: string, variable: Lookup): Locale | 'plain' | undefined {
  if (PLAIN.test(localeFor(category, variable))) return 'plain';
  // glibc would look for it along this process's path.
  if ((variable('LOCPATH') || undefined) !== (process.env.LOCPATH || undefined)) return undefined;
  const names = LOCALE_CATEGORIES.map((each) => localeFor(each, variable));
  const key = names.join(';');
  if (!loaded.has(key) && loaded.size < MAX_LOCALES) loaded.set(key, loadLocale(names));
  const locale = loaded.get(key);
  return locale === 'missing' ? 'plain' : locale;
}

/**
 * The locale's order: `'bytes'` for C, POSIX, C.UTF-8 and a locale that is not installed, and `undefined` if it cannot
 * be known here. Different strings can compare as equal.
 */
export function collationOf(variable: Lookup): ((a: Bytes, b: Bytes) => number) | 'bytes' | undefined {
  const locale = installedLocale('LC_COLLATE', variable);
  return locale === 'plain' ? 'bytes' : locale?.compare;
}

/** What a character is to a program: a locale that is not installed gives ASCII, whatever its name. */
export function encodingOf(variable: Lookup): 'ascii' | 'utf8' | 'other' {
  if (/^C\.utf-?8$/i.test(localeFor('LC_CTYPE', variable))) return 'utf8';
  if (installedLocale('LC_CTYPE', variable) === 'plain') return 'ascii';
  return isUtf8(variable) ? 'utf8' : 'other';
}
