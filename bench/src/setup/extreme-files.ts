import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cachedFolder } from './cache.js';

export const needle = 'needle';

export interface ExtremeFile {
  name: string;
  path: string;
  matchingLines: number;
}

/** One line, with the needle at its very end. */
export function longLine(megabytes: number): ExtremeFile {
  const ending = `${needle}\n`;
  const path = cachedFile(`line-${megabytes}`, () =>
    Buffer.concat([Buffer.alloc(megabytes * 1e6 - ending.length, 'hay and straw '), Buffer.from(ending)]),
  );
  return { name: `a ${megabytes} MB line`, path, matchingLines: 1 };
}

export function manyMatches(millions: number): ExtremeFile {
  const line = `a ${needle}\n`;
  const matchingLines = millions * 1e6;
  const path = cachedFile(`matches-${millions}`, () => Buffer.alloc(matchingLines * line.length, line));
  return { name: `${millions} million matches`, path, matchingLines };
}

function cachedFile(name: string, contents: () => Buffer): string {
  const folder = cachedFolder(name, (cwd) => writeFileSync(join(cwd, 'input.txt'), contents()));
  return join(folder, 'input.txt');
}
