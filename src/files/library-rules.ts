// The options that the library's walking calls share, and the rules they stand for.
import { cancellable, filePath, flag, type Rule, required } from '../runtime/arguments.js';
import type { CancelOptions } from '../runtime/cancellation.js';
import { gitEnvironment } from './git-config.js';
import type { SearchRoot } from './search-root.js';
import type { WalkRules } from './walk-rules.js';

export interface WalkOptions extends CancelOptions {
  path: string;
  /** Include names that start with a dot. */
  hidden?: boolean;
  /** Honour ignore files. Default: true. */
  gitignore?: boolean;
  /** Also walk `node_modules`. A glob or path that names it has the same effect. */
  includeNodeModules?: boolean;
}

export const WALK_OPTION_RULES: Record<string, Rule> = {
  ...cancellable,
  path: required(filePath),
  hidden: flag,
  gitignore: flag,
  includeNodeModules: flag,
};

export function libraryRules(root: SearchRoot, options: WalkOptions, glob = ''): WalkRules {
  const named = /(^|[\\/])node_modules([\\/]|$)/.test(root.given) || (glob.includes('node_modules') && glob[0] !== '!');
  return {
    root: root.folder,
    hidden: options.hidden ?? false,
    ignore: (options.gitignore ?? true) ? { style: 'library', git: gitEnvironment() } : undefined,
    skipGit: true,
    skipNodeModules: !options.includeNodeModules && !named,
  };
}
