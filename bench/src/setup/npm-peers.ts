import { createHash } from 'node:crypto';
import { copyFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { packageRoot } from '../product.js';
import { cachedFolder, runSetupCommand } from './cache.js';

const benchFolder = join(packageRoot, 'bench');

/** Installs the dependencies of bench/package.json in the cache, and returns their `node_modules`. */
export function prepareNpmPeers(): string {
  const lockfile = readFileSync(join(benchFolder, 'package-lock.json'));
  const folder = cachedFolder(`peers-${createHash('sha256').update(lockfile).digest('hex').slice(0, 8)}`, (cwd) => {
    for (const name of ['package.json', 'package-lock.json']) copyFileSync(join(benchFolder, name), join(cwd, name));
    runSetupCommand(cwd, 'npm', 'ci', '--ignore-scripts', '--prefix', cwd);
  });
  return join(folder, 'node_modules');
}

export function npmPeerVersion(name: string): string {
  return JSON.parse(readFileSync(join(prepareNpmPeers(), name, 'package.json'), 'utf8')).version;
}
