// Copies of the corpus with a commit, which `git worktree add` needs.
import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { cachedFolder, runSetupCommand } from './cache.js';
import type { Corpus } from './corpus.js';

/** `part` is a folder of the corpus, or `.` for all of it. It keeps its path. */
export function prepareCommittedTree(corpus: Corpus, part: string): string {
  const folder = cachedFolder(`committed-${corpus.version}-${part === '.' ? 'all' : part}`, (cwd) => {
    const tree = join(cwd, 'tree');
    cpSync(join(corpus.path, part), join(tree, part), { recursive: true, verbatimSymlinks: true });
    rmSync(join(tree, '.git'), { recursive: true, force: true });
    // With a low threshold, files go straight into one pack, as after a clone.
    const settings = ['user.name=bench', 'user.email=bench@example.com', 'core.bigFileThreshold=1', 'gc.auto=0'];
    for (const command of [
      ['init', '--quiet'],
      ['add', '--all'],
      ['commit', '--quiet', '--message=Corpus'],
    ]) {
      runSetupCommand(tree, 'git', ...settings.flatMap((setting) => ['-c', setting]), ...command);
    }
    runSetupCommand(tree, 'sync', '--file-system', '.');
  });
  return join(folder, 'tree');
}

export function trackedFiles(tree: string): string[] {
  return execFileSync('git', ['ls-files'], { cwd: tree, encoding: 'utf8', maxBuffer: 1 << 28 })
    .split('\n')
    .slice(0, -1);
}

/** Mounts a new Btrfs image in `scratch`, with the tree as its subvolume `tree`. That takes root and btrfs-progs. */
export async function withBtrfsCopy<T>(
  tree: string,
  scratch: string,
  work: (volume: string) => Promise<T>,
): Promise<T | undefined> {
  const volume = join(scratch, 'btrfs');
  mkdirSync(volume);
  const mount = 'truncate -s 8G image && mkfs.btrfs -q image && mount -o loop image btrfs';
  if (spawnSync('sh', ['-c', mount], { cwd: scratch }).status !== 0) return undefined;
  try {
    runSetupCommand(volume, 'btrfs', '--quiet', 'subvolume', 'create', 'tree');
    runSetupCommand(volume, 'cp', '-a', `${tree}/.`, 'tree');
    runSetupCommand(volume, 'sync', '--file-system', '.');
    return await work(volume);
  } finally {
    runSetupCommand(scratch, 'umount', volume);
  }
}
