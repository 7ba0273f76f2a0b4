import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

const userCache = process.env.XDG_CACHE_HOME || join(homedir(), '.cache');
const cacheRoot = resolve(process.env.UNDERPIN_BENCH_CACHE || join(userCache, 'underpin-bench'));

/** A folder in the cache, filled on first use. One whose filling was interrupted is started again. */
export function cachedFolder(name: string, fill: (folder: string) => void): string {
  const folder = join(cacheRoot, name);
  const marker = join(folder, 'complete');
  if (existsSync(marker)) return folder;
  console.error(`Setting up ${folder}…`);
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  fill(folder);
  writeFileSync(marker, '');
  return folder;
}

/** Its output goes to standard error, to keep the report clean. */
export function runSetupCommand(cwd: string, command: string, ...args: string[]): void {
  execFileSync(command, args, { cwd, stdio: ['ignore', 2, 2] });
}
