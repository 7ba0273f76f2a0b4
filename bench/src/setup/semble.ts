import { join } from 'node:path';
import { cachedFolder, runSetupCommand } from './cache.js';

export const SEMBLE_VERSION = '0.7.0';

/** The path of a Python that has semble. Its model2vec calls a method that tokenizers 1.0 lacks. */
export function prepareSemble(): string {
  const folder = cachedFolder(`semble-${SEMBLE_VERSION}`, (cwd) => {
    runSetupCommand(cwd, 'python3', '-m', 'venv', 'env');
    runSetupCommand(cwd, join(cwd, 'env/bin/pip'), 'install', '--quiet', `semble==${SEMBLE_VERSION}`, 'tokenizers<1');
  });
  return join(folder, 'env/bin/python');
}
