// What a sandbox must know of git's folders: which a commit writes, and which of their files can make git run a program.
import { readdirSync, readFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { type BytePath, toBytePath, toText } from '../../base/os/byte-path.js';
import { isWithin, statOf, throughLinksIfPossible } from '../../base/os/paths.js';
import { locateRepository } from '../../engines/files/git-config.js';
import { enclosingWorktree } from '../../engines/files/ignore-scope.js';
import { asFolder } from '../../engines/files/search-root.js';
import { readSmallFile } from '../../engines/files/small-file.js';

export const CONTROL_FILES = ['config', 'config.worktree', 'commondir', 'hooks'];
/** The large parts of a git folder, in which git runs nothing. */
export const DATA_FOLDERS = ['objects', 'refs', 'logs', 'lfs', 'rr-cache'];
/** These mark a virtual environment, and a build's cache such as Cargo's `target`. */
export const DEPENDENCY_MARKS = ['pyvenv.cfg', 'CACHEDIR.TAG'];

/**
 * The lines that `git init`, `clone` and a commit's author put in the settings. No other section can be opened, and each name
 * must be harmless in all of these. A partial clone's are not: git would connect unasked to wherever its remote leads.
 * Nor is a value with `::`, which names a helper even if quotes part it, or a `refStorage` with a folder to write refs in.
 */
const PLAIN_SETTING = new RegExp(
  String.raw`^\s*(\[(core|user|init|extensions|commit|tag|gc|advice|pull|push|index|submodule|(remote|branch) "[^"\\]*")\]|(${[
    'repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks|autocrlf',
    'name|email|defaultbranch|objectformat|url|fetch|tagopt|remote|merge',
    'mirror|gpgsign|auto|detachedhead|rebase|ff|default|autosetupremote|eol|longpaths|quotepath|vscode-merge-base',
    'worktreeconfig|sparsecheckout|sparsecheckoutcone|sparse|active',
  ].join('|')}) = (?!.*:"*:)[^\\]*|refstorage = \w+)?$`,
  'is',
);

/** The mode of an index entry that names another repository, as the index stores it. */
const GITLINK_MODE = Buffer.from([0, 0, 0xe0, 0]);
const MAX_INDEX_BYTES = 256 << 20;

/** Whether an index may name another repository, which `git status` would enter. It errs towards yes. */
export function mayHaveGitlinks(indexFile: string): boolean {
  const stats = statOf(indexFile);
  if (!stats) return false;
  if (!stats.isFile() || stats.size > MAX_INDEX_BYTES) return true;
  try {
    const isSplit = readdirSync(dirname(indexFile)).some((name) => name.startsWith('sharedindex.'));
    return isSplit || readFileSync(indexFile).includes(GITLINK_MODE);
  } catch {
    return true;
  }
}

export function isGitFolder(names: string[]): boolean {
  return (
    names.includes('HEAD') && (names.includes('commondir') || (names.includes('objects') && names.includes('refs')))
  );
}

/** The git folder of the repository that a folder is in, and the one that it shares with other worktrees. */
export function repositoryOf(
  folder: string,
): { worktree: string; gitFolder: string; commonFolder: string } | undefined {
  const worktree = enclosingWorktree(toBytePath(asFolder(folder)));
  if (worktree === undefined) return undefined;
  const repository = locateRepository(worktree);
  const [gitFolder, commonFolder] = [repository.gitFolder, repository.commonFolder].map((path) =>
    throughLinksIfPossible(toText(path)),
  );
  // A `.git` file may name any folder, which must not become writable for that.
  const isRepository =
    isWithin(gitFolder, commonFolder) && ['HEAD', 'objects'].every((name) => statOf(join(commonFolder, name)));
  return isRepository ? { worktree: resolve(toText(worktree)), gitFolder, commonFolder } : undefined;
}

/** The folders of objects that a folder's repository borrows. A command can write this list, so it is not to be trusted. */
export function alternatesOf(folder: string): string[] {
  const repository = repositoryOf(folder);
  const list =
    repository && readSmallFile(toBytePath(join(repository.commonFolder, 'objects/info/alternates')), () => {});
  const paths = toText(list ?? '').match(/(?<=^"?)\/[^"\n]*/gm) ?? [];
  return paths.map(throughLinksIfPossible).filter((path) => statOf(path)?.isDirectory());
}

/**
 * Whether a new control file or `.git` file is as git itself makes them, and so runs nothing.
 * `isWatched` tells the git folders whose own control files are checked.
 */
export function isPlainGitFile(path: string, isWatched: (folder: string) => boolean): boolean {
  const [name, folder, stats] = [basename(path), dirname(path), statOf(path)];
  if (name === 'hooks' && stats?.isDirectory()) return isWatched(folder) && holdsOnlySamples(path);
  const text = stats?.isFile() ? readSmallFile(toBytePath(path), () => {}) : undefined;
  return text !== undefined && isPlainGitText(path, text, isWatched);
}

/** The same, for a file that is to have this content. */
export function isPlainGitText(path: string, text: BytePath, isWatched: (folder: string) => boolean): boolean {
  const [name, folder] = [basename(path), dirname(path)];
  if (name === '.git') {
    const target = gitFolderIn(text);
    return target !== undefined && isWatched(target);
  }
  if (!isWatched(folder)) return false;
  if (name === 'commondir')
    return text === '../..\n' && basename(dirname(folder)) === 'worktrees' && isWatched(dirname(dirname(folder)));
  return name.startsWith('config') && text.split('\n').every((line) => PLAIN_SETTING.test(line));
}

/** The folder that a `.git` file names, if it does so in the one way that nobody can read differently. */
export function gitFolderIn(text: BytePath): string | undefined {
  const target = /^gitdir: (\/[^\r\n\0\ufffd]*)(?<!\s)\n$/.exec(toText(text))?.[1];
  return target && target === resolve(target) ? target : undefined;
}

/** Whether a path ends in the name of a sample hook, or in the one that rsync gives it while it writes. Git runs neither. */
export function isSampleHook(path: string): boolean {
  return path.endsWith('.sample') || /^\..+\.sample\.[a-z\d]{6}$/i.test(basename(path));
}

function holdsOnlySamples(folder: string): boolean {
  try {
    return readdirSync(folder, { withFileTypes: true }).every((entry) => entry.isFile() && isSampleHook(entry.name));
  } catch {
    return false;
  }
}
