import { execFileSync, spawnSync } from 'node:child_process';
import { join, resolve } from 'node:path';
import { rgPath } from '@vscode/ripgrep';
import { cachedFolder, runSetupCommand } from './cache.js';

export interface Ripgrep {
  path: string;
  version: string;
  origin: string;
}

export function prepareRipgrep(): Ripgrep {
  const { path, origin } = locate();
  const version = execFileSync(path, ['--version'], { encoding: 'utf8' }).split(/\s/)[1];
  if (!version.startsWith('15.')) throw new Error(`${path} is version ${version}; the benchmark needs ripgrep 15.`);
  return { path, version, origin };
}

function locate(): Omit<Ripgrep, 'version'> {
  const given = process.env.UNDERPIN_BENCH_RG;
  if (given) return { path: resolve(given), origin: 'from UNDERPIN_BENCH_RG' };
  const installer = ['micromamba', 'mamba', 'conda'].find((name) => spawnSync(name, ['--version']).status === 0);
  if (!installer) return { path: rgPath, origin: 'from @vscode/ripgrep, for want of a conda-forge client' };
  const folder = cachedFolder('ripgrep', (cwd) => {
    const channel = ['--override-channels', '--channel', 'conda-forge'];
    runSetupCommand(
      cwd,
      installer,
      'create',
      '--yes',
      '--quiet',
      '--prefix',
      join(cwd, 'env'),
      ...channel,
      'ripgrep=15',
    );
  });
  return { path: join(folder, 'env/bin/rg'), origin: 'from conda-forge' };
}
