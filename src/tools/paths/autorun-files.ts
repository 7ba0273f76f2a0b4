// The files that some program runs, or takes commands from, without being told to. Writing one is as good as a command.
import { type Dirent, readdirSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { toBytePath, toText } from '../../base/os/byte-path.js';
import { isWithin, statOf, throughLinksIfPossible, withSlashes } from '../../base/os/paths.js';
import { packageFile } from '../../base/package-files.js';
import {
  type GitEnvironment,
  gitEnvironment,
  locateRepository,
  readGitSettings,
} from '../../engines/files/git-config.js';
import { asFolder } from '../../engines/files/search-root.js';
import { relativeTo } from './locate.js';

/** Each is a file, or a folder with all that is in it, at any depth of the tree. */
const NAMES = {
  hooks: String.raw`\.husky \.huskyrc[^/]* \.git-?hooks \.gitconfig \.pre-commit-config\.ya?ml \.?lefthook([.-]local)?(\.\w+)?
    \.lintstagedrc[^/]* lint-staged\.config\.\w+ \.?simple-git-hooks\.\w+ \.overcommit\.yml \.hg \.jj`,
  shells: String.raw`\.envrc([._-](?!example|sample)[^/]*)? \.direnv \.?mise(\.[\w.]+)?\.toml \.mise \.autoenv[^/]* \.profile
    \.bash(rc|_profile|_login|_logout|_aliases) \.z(shrc|shenv|profile|login|logout) \.ssh
    \.config/(fish|git|mise|direnv|nvim|autostart|systemd|opencode) Library/LaunchAgents (bin|Scripts)/activate(\.(csh|fish|nu|bat|ps1))?`,
  editors: String.raw`\.vscode [^/]*\.code-workspace \.devcontainer(\.json)? \.idea \.run \.zed \.fleet \.helix
    \.dir-locals(-2)?\.el \.emacs(\.d)? \.(ex|l?vim|nvim)rc \.(nvim|lazy)\.lua`,
  agents: String.raw`\.(claude|codex|cursor|gemini|pi|opencode|windsurf|continue|roo|kiro|amazonq|qwen|underpin) \.claude\.json
    \.mcp\.json opencode\.jsonc? \.aider\.conf\.ya?ml \.(github|clinerules)/hooks`,
  // These choose the program behind a command that the user has granted, or run whenever their tool starts.
  tools: String.raw`\.npmrc \.yarnrc(\.yml)? \.yarn/(plugins|releases) \.pnpmfile\.[cm]js \.cargo/config(\.toml)?
    \.(gdb|lldb)init \.Rprofile (site|user)customize\.py site-packages/[^/]*\.pth`,
};
/** Windows ignores dots and spaces at a name's end, and takes what follows a colon for a stream of the file. */
const AUTORUN = new RegExp(`(^|/)(${Object.values(NAMES).join(' ').split(/\s+/).join('|')})[. ]*(:[^/]*)?(/|$)`, 'iu');
/** The first steps of the names that have two. */
export const PARENT = /^(\.clinerules|\.config|\.github|\.yarn|\.cargo)$/i;
const HOOK_NAME =
  /^((pre|post|prepare)-[a-z-]+|(commit|applypatch)-msg|update|reference-transaction|push-to-checkout)$/i;
const LINK_DEPTH = 2;

/** Tells whether a path is such a file. It caches what it has seen of the disk, so use it for one call only. */
export class AutorunFiles {
  private readonly root: string;
  private readonly git: GitEnvironment;
  private readonly places = new Map<string, string[]>();

  constructor(root: string, git: GitEnvironment) {
    this.root = root;
    this.git = git;
  }

  /** Takes an absolute path, which need not exist. The root's own name counts too, as when it is a `.vscode`. */
  has(path: string): boolean {
    if (this.hasName(path) || installationsIn(this.root).some((folder) => isWithin(path, folder))) return true;
    // Many file systems ignore case.
    const lower = path.toLowerCase();
    for (let folder = dirname(path); ; folder = dirname(folder)) {
      for (const place of this.placesFrom(folder).map((one) => one.toLowerCase())) {
        // Hooks may be kept in a project's top folder, which does not make a hook of every file.
        const isTop = [this.root, folder].some((top) => isWithin(top.toLowerCase(), place));
        if (isTop ? dirname(lower) === place && HOOK_NAME.test(basename(path)) : isWithin(lower, place)) return true;
      }
      if (folder === dirname(folder)) return false;
    }
  }

  /** Whether an entry of a folder is such a file by its name. It does not look at the disk. */
  isNamed(folder: string, name: string): boolean {
    return AUTORUN.test(`${basename(folder)}/${name}`);
  }

  private hasName(path: string): boolean {
    return AUTORUN.test(isWithin(path, this.root) ? relativeTo(dirname(this.root), path) : withSlashes(path));
  }

  /** Where the folder's repository keeps hooks, settings and filters, and where links with one of the names lead. */
  placesFrom(folder: string): string[] {
    let places = this.places.get(folder);
    if (!places) {
      places = this.namedFrom(folder).map(throughLinksIfPossible);
      this.places.set(folder, places);
    }
    return places;
  }

  /** The same places as they are named, before links are resolved. */
  namedFrom(folder: string): string[] {
    const entries = isWithin(folder, this.root) ? this.entriesWithNames(folder) : [];
    const named = [...entries, ...(statOf(join(folder, '.git')) ? this.placesOfGit(folder) : [])];
    return [...named, ...named.flatMap((path) => (isWithin(folder, path) ? [] : linksIn(path, LINK_DEPTH)))];
  }

  private entriesWithNames(folder: string): string[] {
    const entries = entriesIn(folder).flatMap(({ name }) =>
      PARENT.test(name) ? entriesIn(join(folder, name)).map((entry) => `${name}/${entry.name}`) : name,
    );
    return entries.filter((name) => AUTORUN.test(name)).map((name) => join(folder, name));
  }

  private placesOfGit(worktree: string): string[] {
    const repository = locateRepository(toBytePath(asFolder(worktree)));
    const { hooksFolder = `${repository.commonFolder}/hooks`, files, commands } = readGitSettings(this.git, repository);
    // A script may be a command's first word, or follow its interpreter.
    const words = commands.flatMap(
      (command) => toText(command).match(/(?<=")[^"]+(?=")|(?<=')[^']+(?=')|[^\s"'!]+/g) ?? [],
    );
    const scripts = words
      .filter((word) => /[./]/.test(word) && !word.endsWith('/'))
      .map((word) => resolve(worktree, word));
    return [...[hooksFolder, ...files].map(toText), ...scripts.filter((path) => !statOf(path)?.isDirectory())];
  }
}

/** Gives a function that tells a root's such files by their absolute paths. Use it for one call only. */
export function autorunFilesIn(root: string): (path: string) => boolean {
  const files = new AutorunFiles(root, gitEnvironment());
  return (path) => files.has(path);
}

/** Underpin's own code and the runtime's, where a project has installed them within it. The next start runs them. */
export function installationsIn(root: string): string[] {
  const paths = [resolve(fileURLToPath(packageFile(''))), process.execPath];
  return paths.filter((path) => path !== root && isWithin(path, root));
}

/** The hooks in a folder that holds other files too. */
export function hooksIn(folder: string): string[] {
  return entriesIn(folder).flatMap(({ name }) => (HOOK_NAME.test(name) ? join(folder, name) : []));
}

function linksIn(folder: string, depth: number): string[] {
  return entriesIn(folder).flatMap((entry) => {
    const path = join(folder, entry.name);
    return entry.isSymbolicLink() ? path : entry.isDirectory() && depth > 1 ? linksIn(path, depth - 1) : [];
  });
}

/** A folder's entries. There are none if it cannot be listed. */
export function entriesIn(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    // It is a file, or is not there yet.
    return [];
  }
}
