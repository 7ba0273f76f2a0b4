import { linkSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { cachedFolder, runSetupCommand } from './cache.js';
import type { Corpus } from './corpus.js';

/** A repository of hard links to the corpus's files: every tenth one for a `scale` of 0.1, or whole copies side by side. */
export function prepareScaledTree(corpus: Corpus, files: string[], scale: number): string {
  if (scale === 1) return corpus.path;
  const chosen = scale < 1 ? files.toSorted().filter((_, index) => index % Math.round(1 / scale) === 0) : files;
  const folder = cachedFolder(`scaled-${corpus.version}-${scale}`, (cwd) => {
    for (let copy = 0; copy < scale; copy++) {
      for (const file of chosen) {
        const link = join(cwd, 'tree', `copy-${copy}`, file);
        mkdirSync(dirname(link), { recursive: true });
        linkSync(join(corpus.path, file), link);
      }
    }
    runSetupCommand(join(cwd, 'tree'), 'git', 'init', '--quiet');
  });
  return join(folder, 'tree');
}
