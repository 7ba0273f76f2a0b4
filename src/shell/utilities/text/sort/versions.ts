// The order of `sort -V`, as the coreutils manual gives it under "Version sort ordering".
import type { Bytes } from '../../../bytes.js';

const EXTENSION = /^[A-Za-z~][A-Za-z0-9~]*$/;
const SPECIAL_NAMES = ['', '.', '..'];

/** Below every byte but `~`, so it ends a run of text. */
const END = '\x02';

/** A string that `<` puts in version order: first without the file's extensions, then with them. */
export function versionRank(text: Bytes): string {
  if (SPECIAL_NAMES.includes(text)) return String(SPECIAL_NAMES.indexOf(text));
  const stem = withoutExtensions(text);
  const stemRank = rankOfRuns(stem);
  return (text.startsWith('.') ? '3' : '4') + stemRank + (stem === text ? stemRank : rankOfRuns(text));
}

function withoutExtensions(text: Bytes): Bytes {
  let end = text.length;
  while (end > 0) {
    const dot = text.lastIndexOf('.', end - 1);
    if (dot < 0 || !EXTENSION.test(text.slice(dot + 1, end))) break;
    end = dot;
  }
  return text.slice(0, end);
}

/** Text and numbers take turns, and a name that has ended goes on with empty text. */
function rankOfRuns(text: Bytes): string {
  let rank = '';
  let at = 0;
  do {
    for (; at < text.length && !isDigit(text[at]); at++) rank += weightOf(text[at]);
    while (text[at] === '0') at++;
    const start = at;
    while (isDigit(text[at])) at++;
    rank += END + String.fromCharCode((at - start) >> 16, (at - start) & 0xffff) + text.slice(start, at);
  } while (at < text.length);
  return rank + END;
}

function isDigit(character: string | undefined): boolean {
  return character !== undefined && character >= '0' && character <= '9';
}

/** `~` comes first, then the end, then letters, then all else. */
function weightOf(character: Bytes): string {
  if (character === '~') return '\x01';
  return /[A-Za-z]/.test(character) ? character : String.fromCharCode(0x100 + character.charCodeAt(0));
}
