// What decides the tree's shape from outside its watched folders. Each query looks at all of it again.
import { statSync } from 'node:fs';
import { gitEnvironment } from '../../files/git-config.js';
import { enclosingWorktree } from '../../files/ignore-scope.js';
import { readSmallFile } from '../../files/small-file.js';
import { type BytePath, toFsPath } from '../../os/byte-path.js';

/** A file such as `info/exclude` or git's configuration, as a scan found it. */
export interface RuleSource {
  path: BytePath;
  followLink: boolean;
  content: BytePath | undefined;
}

export class RuleSources {
  private readonly root: BytePath;
  private readonly files = new Map<BytePath, RuleSource>();
  private readonly surroundings: string;
  /** Two scans found one file different. */
  private hasConflict = false;

  constructor(root: BytePath) {
    this.root = root;
    this.surroundings = surroundingsOf(root);
  }

  add(source: RuleSource): void {
    const key = Number(source.followLink) + source.path;
    const known = this.files.get(key);
    if (known) this.hasConflict ||= known.content !== source.content;
    else this.files.set(key, source);
  }

  haveChanged(): boolean {
    if (this.hasConflict || surroundingsOf(this.root) !== this.surroundings) return true;
    for (const { path, followLink, content } of this.files.values()) {
      if (readSmallFile(path, () => {}, followLink) !== content) return true;
    }
    return false;
  }
}

/** Tells one folder from another that takes its path. */
export function identityOf(path: BytePath): string | undefined {
  try {
    const stats = statSync(toFsPath(path), { bigint: true });
    return stats.isDirectory() ? `${stats.dev}:${stats.ino}` : undefined;
  } catch {
    return undefined;
  }
}

function surroundingsOf(root: BytePath): string {
  return JSON.stringify([identityOf(root), enclosingWorktree(root), gitEnvironment()]);
}
