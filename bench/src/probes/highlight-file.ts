// Highlights the start of a file in a process's first call, and then all of it. Arguments: library, path, language.
import { readFileSync } from 'node:fs';
import { stripVTControlCharacters } from 'node:util';
import type { HighlightColors } from '../../../dist/index.js';
import { loadTextLibrary } from '../contenders/text-library.js';
import { timed } from '../measure/timing.js';

export interface HighlightedFile {
  firstMs: number;
  wholeMs: number;
  againMs: number;
  /** Colours were added, and nothing else changed. */
  faithful: boolean;
}

const categories = 'comment keyword function variable string number type operator punctuation'.split(' ');
const colors = Object.fromEntries(categories.map((name, i) => [name, `\x1b[38;5;${i}m`])) as unknown as HighlightColors;

const [location, path, lang] = process.argv.slice(2);
const code = readFileSync(path, 'utf8');
const { highlightCode } = await loadTextLibrary(location);
const highlight = (text: string) => timed(async () => highlightCode(text, lang, colors));
const first = await highlight(code.split('\n', 100).join('\n'));
const whole = await highlight(code);
const again = await highlight(code);
const faithful = whole.value !== code && stripVTControlCharacters(whole.value) === code;
const result: HighlightedFile = { firstMs: first.ms, wholeMs: whole.ms, againMs: again.ms, faithful };
console.log(JSON.stringify(result));
