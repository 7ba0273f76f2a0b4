// Finds the files in a sandbox's writable folders that something outside would run. Those that exist at its start are
// mounted read-only. Where no write gate refuses new ones, they are found here after each command, and renamed.
import { chmodSync, readlinkSync, renameSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { isSettled } from '../../base/os/file-stamp.js';
import { isWithin, statOf, throughLinksIfPossible } from '../../base/os/paths.js';
import { tolerating } from '../../base/runtime/system-error.js';
import type { GitEnvironment } from '../../engines/files/git-config.js';
import { AutorunFiles, entriesIn, hooksIn } from '../paths/autorun-files.js';
import {
  CONTROL_FILES,
  DATA_FOLDERS,
  DEPENDENCY_MARKS,
  isGitFolder,
  isPlainGitFile,
  mayHaveGitlinks,
} from './git-folders.js';

const FOLDERS_PER_SLICE = 1000;
const Owner = { Read: 0o400, Write: 0o200, Search: 0o100 } as const;

export interface GuardedTree {
  /** The folders to work in. */
  roots: string[];
  /** Their repositories' folders that lie outside them. */
  gitFolders: string[];
  /** The worktrees that hold them, whose settings may name files in them. */
  worktrees: string[];
  /** The repositories' indexes. */
  indexFiles: string[];
  hidden: string[];
  git: GitEnvironment;
}

interface Findings {
  /** The entries whose own names make them run. */
  named: string[];
  /** What links and git's settings lead to. It need not exist. */
  places: string[];
  gitFolders: string[];
}

interface Listing extends Findings {
  /** Undefined if the folder must be read again. */
  changedMs: number | undefined;
  subfolders: string[];
  /** A git folder's objects, refs and logs, which are searched as dependencies are. */
  dataFolders: string[];
  isEmpty: boolean;
  /** It is in a folder of installed packages or of build output, where only repositories count. */
  isDependency: boolean;
}

/** A folder to read, with the writable folder that it is in. */
interface Start {
  folder: string;
  top: string;
}

interface Walk extends Findings {
  listings: Map<string, Listing>;
  /** The dependencies that it did not enter. */
  skipped: Start[];
}

function newWalk(): Walk {
  return { named: [], places: [], gitFolders: [], listings: new Map(), skipped: [] };
}

/** Tells one file from another that takes its place. It is empty for a missing one. */
export function identityOf(path: string): string {
  const stats = statOf(path);
  return stats ? `${stats.dev} ${stats.ino} ${stats.birthtimeMs}` : '';
}

export class GuardedFiles {
  readonly #tree: GuardedTree;
  #project = newWalk();
  #dependencies = newWalk();
  /** The user's files, with their identities. */
  readonly #known = new Map<string, string>();
  /** Those of them that are symbolic links. */
  readonly #links = new Set<string>();
  /** What the settings of the enclosing worktrees name. */
  readonly #outerPlaces: string[];
  /** Those of the start, with the ones that did not exist. */
  #places: string[] = [];
  #gitFolders = new Set<string>();
  #indexTimes: string | undefined;
  #hasGitlinks = false;
  /** The project's own folders at the start. A command cannot have one passed over by marking it as a dependency. */
  readonly #sourceFolders = new Set<string>();

  constructor(tree: GuardedTree) {
    this.#tree = tree;
    const autorun = new AutorunFiles(tree.roots[0], tree.git);
    this.#outerPlaces = tree.worktrees.flatMap((worktree) => placesOf(autorun, worktree));
  }

  /** Takes all that exists now for the user's. Returns the paths to mount read-only. */
  async adoptAll(): Promise<string[]> {
    const { named, places } = await this.#scan();
    for (const [folder, { isDependency, isEmpty }] of this.#project.listings)
      if (!isDependency && !isEmpty) this.#sourceFolders.add(folder);
    this.#places = places;
    for (const path of [...named, ...places.filter(statOf)]) this.#known.set(path, identityOf(path));
    for (const path of named) if (statOf(path)?.isSymbolicLink()) this.#links.add(path);
    const paths = new Set([...this.#known.keys()].filter((path) => statOf(path)?.isSymbolicLink() === false));
    const isCovered = (path: string): boolean =>
      path !== dirname(path) && (paths.has(dirname(path)) || isCovered(dirname(path)));
    return [...paths].filter((path) => !isCovered(path));
  }

  /** What `adoptAll` found, for the write gate. */
  get adopted(): { fixed: string[]; sourceFolders: string[] } {
    return { fixed: [...this.#known.keys(), ...this.#places], sourceFolders: [...this.#sourceFolders] };
  }

  /** The files that have appeared since, other than those of a plain new repository. */
  async findNew(): Promise<string[]> {
    const { named, places } = await this.#scan();
    const isNew = (path: string): boolean => {
      const known = this.#known.get(path);
      // A link cannot be mounted on. Any other file of the user's can have been replaced only from outside.
      if (known !== undefined && (!this.#links.has(path) || known === identityOf(path))) return false;
      return Boolean(statOf(path)) && !isPlainGitFile(path, (folder) => this.#gitFolders.has(folder));
    };
    const found = named.filter(isNew);
    // A new link may lead to any ordinary file, so places count only once the new names are gone.
    return found.length > 0 ? found : places.filter(isNew);
  }

  async #scan(): Promise<Pick<Findings, 'named' | 'places'>> {
    const { roots, gitFolders, indexFiles, hidden } = this.#tree;
    const tops = [...roots, ...gitFolders];
    const starts = tops.map((top) => ({ folder: top, top }));
    this.#project = await this.#walk(starts, this.#project, false);
    // Git enters a repository among the dependencies only if an index names it. Until one does, they are read when one changes.
    const indexes = [...new Set([...indexFiles, ...this.#project.gitFolders.map((folder) => join(folder, 'index'))])];
    const indexTimes = indexes.map((path) => statOf(path)?.ctimeMs).join();
    if (indexTimes !== this.#indexTimes) this.#hasGitlinks = indexes.some(mayHaveGitlinks);
    if (indexTimes !== this.#indexTimes || this.#hasGitlinks)
      this.#dependencies = await this.#walk(this.#project.skipped, this.#dependencies, true);
    this.#indexTimes = indexTimes;
    const walks = [this.#project, this.#dependencies];
    this.#gitFolders = new Set(walks.flatMap((walk) => walk.gitFolders));
    const isWritable = (path: string) =>
      tops.some((top) => isWithin(path, top) && !hidden.some((one) => isWithin(path, one) && isWithin(one, top)));
    const places = [...new Set([...this.#project.places, ...this.#outerPlaces])].filter(isWritable);
    return {
      named: walks.flatMap((walk) => walk.named),
      places: places.filter((path) => !tops.includes(path)),
    };
  }

  /** Reads the folders that have changed since the last walk. */
  async #walk(starts: Start[], last: Walk, isInDependency: boolean): Promise<Walk> {
    const walk = newWalk();
    const waiting = [...starts];
    const startFolders = new Set(starts.map(({ folder }) => folder));
    for (let next = waiting.pop(); next; next = waiting.pop()) {
      const { folder, top } = next;
      const changedMs = statOf(folder)?.ctimeMs;
      if (changedMs === undefined) continue;
      const known = last.listings.get(folder);
      const listing = known?.changedMs === changedMs ? known : this.#read(folder, top, changedMs, isInDependency);
      walk.listings.set(folder, listing);
      for (const kind of ['named', 'places', 'gitFolders'] as const)
        for (const path of listing[kind]) walk[kind].push(path);
      const below = listing.isDependency && !isInDependency ? walk.skipped : waiting;
      for (const subfolder of listing.subfolders)
        if (!startFolders.has(subfolder)) below.push({ folder: subfolder, top });
      for (const data of listing.dataFolders) (isInDependency ? waiting : walk.skipped).push({ folder: data, top });
      if (walk.listings.size % FOLDERS_PER_SLICE === 0) await setImmediate();
    }
    return walk;
  }

  #read(folder: string, top: string, changedMs: number, isInDependency: boolean): Listing {
    const autorun = new AutorunFiles(top, this.#tree.git);
    const showsNextChange = isSettled(changedMs, Date.now());
    const entries = withAccess(folder, Owner.Read, () => entriesIn(folder));
    const names = entries.map(({ name }) => name);
    const pathsOf = (some: string[]) => some.map((name) => join(folder, name));
    const isGit = isGitFolder(names);
    const marks = folder === top || isGit ? [] : DEPENDENCY_MARKS.filter((mark) => names.includes(mark));
    const isMarked = marks.length > 0 || (basename(folder) === 'node_modules' && folder !== top && !isGit);
    const isDependency = isInDependency || (isMarked && !this.#sourceFolders.has(folder));
    const hasGitFile = entries.some((entry) => entry.name === '.git' && !entry.isDirectory());
    // Worktrees may be kept inside a bare repository, which is writable for the sake of commits.
    const isOtherWorktree = hasGitFile && this.#tree.gitFolders.includes(top);
    const named = [
      ...(isDependency ? [] : pathsOf([...marks, ...names.filter((name) => autorun.isNamed(folder, name))])),
      ...(isGit ? pathsOf(CONTROL_FILES.filter((name) => names.includes(name))) : []),
      ...(hasGitFile ? [isOtherWorktree ? folder : join(folder, '.git')] : []),
    ];
    const folderNames = entries.flatMap((entry) => (entry.isDirectory() ? entry.name : []));
    const isData = (name: string) => isGit && DATA_FOLDERS.includes(name);
    const subfolders = pathsOf(folderNames.filter((name) => !isData(name)));
    const hasPlaces = !isDependency && (named.length > 0 || names.includes('.git'));
    return {
      changedMs: showsNextChange ? changedMs : undefined,
      named,
      places: hasPlaces ? placesOf(autorun, folder) : [],
      gitFolders: isGit ? [folder] : [],
      subfolders: isOtherWorktree
        ? []
        : subfolders.filter((path) => !named.includes(path) && !this.#tree.hidden.includes(path)),
      dataFolders: pathsOf(folderNames.filter(isData)),
      isEmpty: names.length === 0,
      isDependency,
    };
  }
}

/** What a folder's links and git settings lead to, and the links on the way there. */
function placesOf(autorun: AutorunFiles, folder: string): string[] {
  return autorun.namedFrom(folder).flatMap((named) => {
    const place = throughLinksIfPossible(named);
    return [...(isWithin(folder, place) ? hooksIn(place) : [place]), ...(place === named ? [] : linksTo(named))];
  });
}

function linksTo(path: string, found = new Set<string>()): Set<string> {
  for (let step = path; step !== dirname(step); step = dirname(step)) {
    const link = join(throughLinksIfPossible(dirname(step)), basename(step));
    if (!found.has(link) && statOf(link)?.isSymbolicLink())
      linksTo(resolve(dirname(link), readlinkSync(link)), found.add(link));
  }
  return found;
}

/** Gives a folder's owner a right for a moment. A command can take it away, and other programs still reach the files. */
function withAccess<T>(folder: string, right: number, work: () => T): T {
  const stats = statOf(folder);
  const isLacking = stats?.isDirectory() && (stats.mode & (right | Owner.Search)) === Owner.Search;
  if (!stats || !isLacking) return work();
  const setMode = (mode: number) => tolerating(['EPERM', 'EROFS', 'ENOENT'], () => chmodSync(folder, mode));
  setMode(stats.mode | right);
  try {
    return work();
  } finally {
    setMode(stats.mode);
  }
}

/** Renames a file so that nothing runs it, and nothing is lost if it was the user's. Returns its new path, if that worked. */
export function setAside(path: string): string | undefined {
  const folder = dirname(path);
  // A command that is still running may have put a link in a folder's place.
  if (throughLinksIfPossible(folder) !== folder) return undefined;
  for (let count = 1; ; count++) {
    const aside = join(folder, `blocked-${basename(path)}${count > 1 ? `.${count}` : ''}.off`);
    if (statOf(aside)) continue;
    try {
      withAccess(folder, Owner.Write, () => renameSync(path, aside));
      return aside;
    } catch {
      return undefined;
    }
  }
}
