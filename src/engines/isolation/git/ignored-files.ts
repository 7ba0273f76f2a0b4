// What git would call ignored in a tree: what its rules name, unless it is tracked.

import type { BytePath } from '../../../base/os/byte-path.js';
import { partitionPoint } from '../../../base/runtime/binary-search.js';
import type { Cancellation } from '../../../base/runtime/cancellation.js';
import { gitEnvironment, type Repository, readGitSettings } from '../../files/git-config.js';
import { type IgnoreRules, rulesOfFile } from '../../files/ignore-rules.js';
import { readSmallFile } from '../../files/small-file.js';
import { type TrackedFiles, trackedFiles } from '../../files/tracked-files.js';
import { foldersAbove, isFolderPath, nameOf, parentFolderOf, type Tree } from '../tree.js';
import { enclosingRepository, findRepository, listTrackedPaths } from './repository.js';

/** The ignore rules in force in a folder. Paths lead from the top of the repository, which may lie above the tree. */
interface Scope {
  /** The deepest first. */
  sources: { rules: IgnoreRules; folder: BytePath }[];
  ignoreCase: boolean;
  /** Whether the folder itself is ignored. No rule can then include a file in it again. */
  isIgnored: boolean;
  isTracked(path: BytePath): Promise<boolean>;
  isTrackedNow(path: BytePath): boolean;
}

/** Returns the text of a folder's `.gitignore`. */
export type RuleReader = (folder: BytePath) => BytePath | undefined;

export function ignoreFileAt(folder: BytePath): BytePath | undefined {
  return readSmallFile(`${folder}.gitignore`, () => {}, false);
}

export class IgnoredFiles {
  private readonly tree: Tree;
  private readonly original: Tree;
  private readonly cancellation: Cancellation;
  private readonly rulesIn: RuleReader;
  private readonly aboveRoot: Scope;
  private readonly scopes = new Map<BytePath, Scope>();
  private readonly prefix: BytePath = '';

  /** The rules are the tree's own. Where it lacks a repository or folders above it, the original's stand in. */
  constructor(tree: Tree, original: Tree, cancellation: Cancellation, rulesIn?: RuleReader) {
    this.rulesIn = rulesIn ?? ((folder) => tree.folder(folder) && ignoreFileAt(tree.root + folder));
    this.tree = tree;
    this.original = original;
    this.cancellation = cancellation;
    const outer = enclosingRepository(original.root);
    let scope = this.start('', outer ? [outer] : []);
    if (outer) {
      this.prefix = original.root.slice(outer.worktree.length);
      for (const folder of foldersAbove(this.prefix))
        scope = entered(scope, folder, ignoreFileAt(outer.worktree + folder));
      // Whoever asks for a view of an ignored folder wants its changes.
      if (this.prefix && matches(scope, this.prefix)) scope = this.start(this.prefix, []);
    }
    this.aboveRoot = scope;
  }

  /** Whether a path is ignored. A folder is only if it holds no tracked file. */
  async has(path: BytePath): Promise<boolean> {
    const scope = this.scopeOf(parentFolderOf(path));
    return matches(scope, this.prefix + path) && !(await scope.isTracked(this.prefix + path));
  }

  /** Like `has`, but it runs no git, and nothing counts as tracked if the index cannot be read. */
  hasNow(path: BytePath): boolean {
    const scope = this.scopeOf(parentFolderOf(path));
    return matches(scope, this.prefix + path) && !scope.isTrackedNow(this.prefix + path);
  }

  private scopeOf(folder: BytePath): Scope {
    const known = this.scopes.get(folder);
    if (known) return known;
    const scope = this.enter(folder === '' ? this.aboveRoot : this.scopeOf(parentFolderOf(folder)), folder);
    this.scopes.set(folder, scope);
    return scope;
  }

  private enter(outer: Scope, folder: BytePath): Scope {
    const holders = [...new Set([this.tree, this.original])].filter((tree) => tree.folder(folder));
    const repositories = holders.flatMap((tree) => findRepository(tree.root + folder) ?? []);
    const path = this.prefix + folder;
    const isTop = repositories.length > 0 && (folder === '' || !matches(outer, path));
    const scope = isTop ? this.start(path, repositories) : outer;
    return entered(scope, path, this.rulesIn(folder), isTop || folder === '');
  }

  private start(top: BytePath, repositories: Repository[]): Scope {
    const [repository] = repositories;
    const { excludesFile, ignoreCase, hashBytes, precomposeUnicode } = readGitSettings(gitEnvironment(), repository);
    const files = [repository && `${repository.commonFolder}/info/exclude`, excludesFile].filter(Boolean);
    let tracked: TrackedFiles | undefined;
    let indexes: Promise<BytePath[][]> | undefined;
    return {
      sources: files.flatMap((file) =>
        sourceOf(
          readSmallFile(file, () => {}),
          top,
          ignoreCase,
        ),
      ),
      ignoreCase,
      isIgnored: false,
      isTracked: async (path) => {
        indexes ??= Promise.all(repositories.map((each) => listTrackedPaths(each, this.cancellation)));
        return (await indexes).some((paths) => hasTracked(paths, path.slice(top.length)));
      },
      isTrackedNow: (path) => {
        if (!repository) return false;
        const { worktree, gitFolder } = repository;
        tracked ??= trackedFiles({ worktree, gitFolder, hashBytes, ignoreCase, precomposeUnicode });
        const folder = tracked.folderAt(worktree + parentFolderOf(path).slice(top.length));
        return folder.has(nameOf(path).replace(/\/$/, ''), isFolderPath(path));
      },
    };
  }
}

function entered(scope: Scope, folder: BytePath, rules: BytePath | undefined, isTop = folder === ''): Scope {
  const own = sourceOf(rules, folder, scope.ignoreCase);
  return { ...scope, sources: [...own, ...scope.sources], isIgnored: !isTop && matches(scope, folder) };
}

function sourceOf(content: BytePath | undefined, folder: BytePath, ignoreCase: boolean): Scope['sources'] {
  const rules = content && rulesOfFile(content, ignoreCase);
  return rules ? [{ rules, folder }] : [];
}

function matches({ sources, isIgnored }: Scope, path: BytePath): boolean {
  if (isIgnored) return true;
  const parent = parentFolderOf(path);
  const isFolder = isFolderPath(path);
  const name = path.slice(parent.length, isFolder ? -1 : undefined);
  for (const { rules, folder } of sources) {
    const rule = rules.match(parent.slice(folder.length), name, isFolder);
    if (rule) return !rule.negated;
  }
  return false;
}

function hasTracked(sorted: BytePath[], path: BytePath): boolean {
  const next = sorted[partitionPoint(sorted.length, (index) => sorted[index] < path)];
  return isFolderPath(path) ? next?.startsWith(path) === true : next === path;
}
