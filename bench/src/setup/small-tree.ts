import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { cachedFolder, runSetupCommand } from './cache.js';
import type { Corpus } from './corpus.js';

export const smallTreeFiles = 200;

export interface SmallTree {
  path: string;
  bytes: number;
  /** Distinct names that occur in it. */
  identifiers: string[];
}

/** A repository of the first C files under the corpus's kernel/. */
export function prepareSmallTree(corpus: Corpus): SmallTree {
  const source = join(corpus.path, 'kernel');
  const names = readdirSync(source, { recursive: true, encoding: 'utf8' })
    .filter((name) => /\.[ch]$/.test(name))
    .sort()
    .slice(0, smallTreeFiles);
  const folder = cachedFolder(`small-tree-${corpus.version}`, (cwd) => {
    for (const name of names) cpSync(join(source, name), join(cwd, 'tree', name));
    runSetupCommand(join(cwd, 'tree'), 'git', 'init', '--quiet');
  });
  const path = join(folder, 'tree');
  const text = Buffer.concat(names.map((name) => readFileSync(join(path, name))));
  const identifiers = [...new Set(text.toString().match(/\b[a-z]+(?:_[a-z]+){2,}\b/g))];
  return { path, bytes: text.length, identifiers };
}
