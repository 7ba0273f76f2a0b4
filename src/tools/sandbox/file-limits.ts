// The sandbox's limits, for file tools where nobody can be asked. They run outside it, so the system does not hold them.
import { isWithin } from '../../base/os/paths.js';
import { gitEnvironment } from '../../engines/files/git-config.js';
import { AutorunFiles } from '../paths/autorun-files.js';
import { hasGitName, isGitData } from '../paths/git-data.js';

/**
 * Says why a confined tool may not write a file, in words that follow its name. `path` has its links resolved, and
 * `written` has not.
 */
export function whyNotWritable(path: string, written: string, roots: string[]): string | undefined {
  const root = roots.find((one) => isWithin(path, one));
  if (!root) return 'is outside the folders that the sandbox may write';
  if (isGitData(path) || hasGitName(written)) return "is git's own data, which only git may write in the sandbox";
  const autorun = new AutorunFiles(root, gitEnvironment());
  return autorun.has(path) || autorun.has(written)
    ? 'may be run by another program, so the sandbox guards it'
    : undefined;
}
