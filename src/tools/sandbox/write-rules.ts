// What the write gate refuses in a sandbox's roots: to make, change, move or remove a file that something outside would run.
// A new repository may have the settings that git itself writes, and installed packages may have any names.
import {
  accessSync,
  closeSync,
  constants,
  fstatSync,
  lstatSync,
  openSync,
  readdirSync,
  readlinkSync,
  readSync,
  realpathSync,
  statSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { Draft, newDraftName } from '../../base/os/atomic-write.js';
import { type BytePath, caseless, toBytePath, toFsPath, toText } from '../../base/os/byte-path.js';
import { isWithin, throughLinksIfPossible } from '../../base/os/paths.js';
import { type Change, type EntryKind, type GateRules, kindOf, type Place } from '../../base/os/write-gate.js';
import { ifPresent, systemError } from '../../base/runtime/system-error.js';
import { gitEnvironment } from '../../engines/files/git-config.js';
import { readSmallFile } from '../../engines/files/small-file.js';
import { AutorunFiles, PARENT } from '../paths/autorun-files.js';
import type { Variables } from '../shell/child/messages.js';
import {
  CONTROL_FILES,
  DATA_FOLDERS,
  DEPENDENCY_MARKS,
  gitFolderIn,
  isPlainGitText,
  isSampleHook,
} from './git-folders.js';
import { HardLinks, replaceWithCopy } from './hard-links.js';
import { appendToLog } from './write-log.js';

/** The entries that can make a folder git's. */
const GIT_PARTS = ['head', 'objects', 'refs', 'worktrees', 'commondir'];
/** Installers and builds fill these with others' files. A mark such as `CACHEDIR.TAG` is not enough, since a command can write it. */
const PACKAGE_FOLDERS = ['node_modules', 'site-packages', 'target'];
/** The one guarded name that a virtual environment has outside its `site-packages`. */
const ACTIVATE = /\/bin\/activate(\.\w+)?$/i;
const GIT_OBJECT = /\/objects\/(pack\/pack-|[\da-f]{2}\/)[\da-f]{38}[^/]*$/;
const MARKS = DEPENDENCY_MARKS.map(caseless);
const MAX_CHECKED_BYTES = 64 << 10;
/** After this, the user's links and git's settings are read again. */
const FRESH_MS = 250;

export interface GuardedPaths {
  /** All that is mounted writable. */
  writable: string[];
  /** The roots, and their repositories' folders. */
  tops: string[];
  /** What ran by itself at the start, or would have if it existed. */
  fixed: string[];
  /** The project's own folders, which cannot be marked as holding dependencies. */
  sourceFolders: string[];
  /** The variables that say where git's settings are, outside the sandbox. */
  gitVariables: Variables;
}

/** A file that is `checked` may be there if its content runs nothing. */
type Verdict = 'free' | 'guarded' | 'checked';
/** Gives where a path's entry is now, when a move is being judged. */
type Locate = (path: BytePath) => BytePath;

/** What has lately been read of the disk in one of the tops. */
interface Recent {
  autorun: AutorunFiles;
  ordinary: Map<BytePath, boolean>;
  since: number;
}

const inPlace: Locate = (path) => path;
/** Any other failure throws. A folder that is closed for a moment must not pass for an empty one. */
const entryAt = (path: BytePath) => lstatSync(toFsPath(path), { throwIfNoEntry: false });
const keyOf = (text: string) => caseless(toBytePath(text));

export class WriteRules implements GateRules {
  readonly tops: BytePath[];
  readonly #inodes: (number | undefined)[];
  readonly #links: HardLinks;
  readonly #writable: BytePath[];
  readonly #gitVariables: Variables;
  readonly #log: number;
  /** These sets hold caseless paths. */
  readonly #fixed: Set<string>;
  readonly #sourceFolders: Set<string>;
  /** A link in the place of one of these would lead a guarded path elsewhere. */
  readonly #onTheWay = new Set<string>();
  readonly #recents = new Map<BytePath, Recent>();

  constructor({ writable, tops, fixed, sourceFolders, gitVariables }: GuardedPaths, log: number) {
    this.tops = tops.map(toBytePath).sort((a, b) => b.length - a.length);
    this.#inodes = this.tops.map((top) => entryAt(top)?.ino);
    this.#links = new HardLinks(this.tops, (path) => this.#judge(path, inPlace) === 'free');
    this.#writable = writable.map(toBytePath);
    this.#gitVariables = gitVariables;
    this.#log = log;
    this.#fixed = new Set(fixed.map(keyOf));
    this.#sourceFolders = new Set(sourceFolders.map(keyOf));
    for (const key of this.#fixed) this.#keepWayTo(key);
  }

  /** A mount follows its folder when that is moved from outside, and the rules would then hold for other paths. */
  checkTops(): void {
    if (this.tops.some((top, index) => entryAt(top)?.ino !== this.#inodes[index])) throw systemError('ESTALE');
  }

  admit(path: BytePath, kind: EntryKind): boolean {
    if (kind === 'file' && this.#isUsersPipe(path)) throw systemError('EROFS');
    if (!this.#topOf(path)) return false;
    const isChecked = this.#admitEntry(path, kind, inPlace);
    const [folder, name] = [dirname(path), caseless(basename(path))];
    if (GIT_PARTS.includes(name) && isRepository(folder, name) && !isRepository(folder)) this.#adoptRepository(folder);
    return isChecked;
  }

  release(path: BytePath): boolean {
    const verdict = this.#judge(path, inPlace);
    if (verdict === 'free' || entryAt(path)?.isDirectory() !== false) return false;
    if (verdict === 'guarded') this.refuse(path);
    this.#readPlain(path, path);
    return true;
  }

  admitBelow(from: BytePath, to: BytePath): void {
    if (!this.#topOf(to)) return;
    const locate: Locate = (path) => (isWithin(path, to) ? from + path.slice(to.length) : path);
    for (const [below, kind] of entriesBelow(from)) {
      this.release(from + below);
      if (this.#admitEntry(to + below, kind, locate)) this.#readPlain(to + below, from + below);
    }
  }

  /** Git writes its settings anew whenever it deletes or renames a branch, or updates a submodule, mostly with no change. */
  isKeptAsIs(path: BytePath, source: BytePath): boolean {
    if (!this.#fixed.has(caseless(path))) return false;
    const [kept, offered] = [entryAt(path), entryAt(source)];
    if (!kept?.isFile() || kept.mode !== offered?.mode || kept.size !== offered.size) return false;
    const text = readSmallFile(path, () => {});
    return text !== undefined && text === readSmallFile(source, () => {});
  }

  /** It is a new file, since the sandbox may still have the source open, or a second name for it. */
  place(path: BytePath, source: BytePath, mode: number): void {
    const text = this.#readPlain(path, source);
    const draft = new Draft(toFsPath(join(dirname(path), newDraftName())), mode & 0o666);
    try {
      draft.appendSync(Buffer.from(text, 'latin1'));
      draft.renameSync(toFsPath(path));
    } finally {
      draft.discard();
    }
    const gitFolder = gitFolderIn(text);
    if (gitFolder) this.#keepWayTo(keyOf(gitFolder));
  }

  /** Nothing else that the sandbox writes can have a name outside, since no link crosses a mount. */
  separate({ path, isNameless }: Place, change: Change): void {
    const stats = isNameless ? statSync(path) : entryAt(path);
    if (!(stats?.isFile() || stats?.isSymbolicLink()) || stats.nlink <= (isNameless ? 0 : 1)) return;
    if (!this.#topOf(isNameless ? readlinkSync(path, 'latin1') : path) || !this.#links.leadOut(path, isNameless))
      return;
    if (isNameless) throw systemError('EROFS');
    // The copy must not allow more than the file does.
    if (change === 'content' || change === 'emptying') accessSync(toFsPath(path), constants.W_OK);
    else if (stats.uid !== process.getuid?.()) throw systemError('EPERM');
    // Git touches an object that it would write again, and writes it if that fails. A pack can take gigabytes.
    if (change === 'times' && GIT_OBJECT.test(path)) throw systemError('EPERM');
    replaceWithCopy(path, change !== 'emptying');
    appendToLog(this.#log, 'separated', path);
    this.onChanged(path);
  }

  onNamed(path: BytePath): void {
    if (this.#topOf(path)) this.#links.add(path);
  }

  refuse(path: BytePath): never {
    appendToLog(this.#log, 'refused', path);
    throw systemError('EROFS');
  }

  onChanged(path: BytePath): void {
    if (this.#topOf(path)) appendToLog(this.#log, 'changed', path);
  }

  onOwnerKept(path: BytePath): void {
    appendToLog(this.#log, 'ownerKept', path);
  }

  #topOf(path: BytePath): BytePath | undefined {
    return this.tops.find((top) => path !== top && isWithin(path, top));
  }

  /** A read-only mount does not keep a program from a FIFO, by which some servers take commands. A plain pipe has no real path. */
  #isUsersPipe(path: BytePath): boolean {
    const isWritable = (one: BytePath) => this.#writable.some((folder) => isWithin(one, folder));
    if (isWritable(path) || !ifPresent(() => statSync(toFsPath(path)))?.isFIFO()) return false;
    const real = ifPresent(() => realpathSync.native(toFsPath(path), 'latin1'));
    return real !== undefined && !isWritable(real);
  }

  #keepWayTo(key: string): void {
    for (let path = key; path !== '/'; path = dirname(path)) this.#onTheWay.add(path);
  }

  /** An empty folder runs nothing, and with it a checkout goes on to its other files. */
  #admitEntry(path: BytePath, kind: EntryKind, locate: Locate): boolean {
    const [key, name] = [caseless(path), caseless(basename(path))];
    // The next sandbox would take the folder for a dependency, and not look for guarded files in it.
    if (MARKS.includes(name) && this.#sourceFolders.has(dirname(key)) && !this.tops.includes(dirname(path)))
      this.refuse(path);
    if (kind === 'folder') return false;
    const verdict = this.#judge(path, locate);
    const leadsAstray =
      kind === 'link' && (this.#onTheWay.has(key) || (PARENT.test(name) && !this.#isInPackages(path)));
    if (verdict === 'guarded' || (verdict === 'checked' && kind !== 'file') || leadsAstray) this.refuse(path);
    return verdict === 'checked';
  }

  #judge(path: BytePath, locate: Locate): Verdict {
    const top = this.#topOf(path);
    if (!top) return 'free';
    const names = path.slice(top.length + 1).split('/');
    let verdict: Verdict = caseless(basename(path)) === '.git' ? 'checked' : 'free';
    /** The first folder on the way whose own name says that it holds git's files or packages. */
    let holder: BytePath | undefined;
    let [folder, key] = [top, caseless(top)];
    for (const [index, entry] of names.entries()) {
      const [name, below] = [caseless(entry), names.length - 1 - index];
      const isInGit = () => key.endsWith('/.git') || isRepository(locate(folder), name);
      if (CONTROL_FILES.includes(name) && isInGit()) {
        const isAllowed = name === 'hooks' ? below === 1 && isSampleHook(path) : below === 0;
        if (!isAllowed) return 'guarded';
        if (name !== 'hooks') verdict = 'checked';
        holder ??= folder;
      }
      const holdsAny = below > 0 && (PACKAGE_FOLDERS.includes(name) || (DATA_FOLDERS.includes(name) && isInGit()));
      [folder, key] = [`${folder}/${entry}`, `${key}/${name}`];
      if (this.#fixed.has(key)) return 'guarded';
      if (holdsAny && !this.#sourceFolders.has(key)) holder ??= folder;
    }
    if (holder && this.#isOrdinary(holder, top)) return verdict;
    const isActivate = ACTIVATE.test(path) && this.#mayHoldPackages(dirname(dirname(path)), top);
    return !isActivate && this.#recent(top).autorun.has(toText(path)) ? 'guarded' : verdict;
  }

  #isInPackages(path: BytePath): boolean {
    const top = this.#topOf(path) as BytePath;
    for (let folder = dirname(path); folder !== top; folder = dirname(folder))
      if (PACKAGE_FOLDERS.includes(caseless(basename(folder))) && this.#mayHoldPackages(folder, top)) return true;
    return false;
  }

  #mayHoldPackages(folder: BytePath, top: BytePath): boolean {
    return !this.#sourceFolders.has(caseless(folder)) && this.#isOrdinary(folder, top);
  }

  /** A folder such as `.vscode` gets no exemption, whatever it is made to look like. */
  #isOrdinary(folder: BytePath, top: BytePath): boolean {
    const { autorun, ordinary } = this.#recent(top);
    if (!ordinary.has(folder)) ordinary.set(folder, !PARENT.test(basename(folder)) && !autorun.has(toText(folder)));
    return ordinary.get(folder) as boolean;
  }

  #recent(top: BytePath): Recent {
    const known = this.#recents.get(top);
    if (known && performance.now() - known.since < FRESH_MS) return known;
    const git = gitEnvironment((name) => this.#gitVariables[name]);
    const recent = { autorun: new AutorunFiles(toText(top), git), ordinary: new Map(), since: performance.now() };
    this.#recents.set(top, recent);
    return recent;
  }

  /** Checks what a folder already holds, now that one more entry is to make it git's. */
  #adoptRepository(folder: BytePath): void {
    for (const name of CONTROL_FILES) {
      const path = `${folder}/${name}`;
      const stats = this.#fixed.has(caseless(path)) ? undefined : entryAt(path);
      if (!stats) continue;
      if (name !== 'hooks' && stats.isFile()) this.place(path, path, stats.mode);
      else if (name !== 'hooks' || !stats.isDirectory()) this.refuse(path);
      else for (const [below] of entriesBelow(path)) if (!isSampleHook(below)) this.refuse(path + below);
    }
  }

  /** Returns the content of `source`, if at `path` it would run nothing. */
  #readPlain(path: BytePath, source: BytePath): BytePath {
    const descriptor = openSync(toFsPath(source), constants.O_RDONLY | constants.O_NONBLOCK);
    try {
      const bytes = Buffer.allocUnsafe(MAX_CHECKED_BYTES);
      const length = fstatSync(descriptor).isFile() ? readSync(descriptor, bytes) : bytes.length;
      const text = bytes.toString('latin1', 0, length);
      // Every repository in the tops is held to these rules, and only those.
      const isWatched = (folder: string) =>
        this.tops.some((top) => isWithin(toBytePath(folder), top)) && throughLinksIfPossible(folder) === folder;
      if (length === bytes.length || !isPlainGitText(toText(path), text, isWatched)) this.refuse(path);
      return text;
    } finally {
      closeSync(descriptor);
    }
  }
}

/** Whether git would read a folder's settings, once it also has the entry `added`. Its worktrees need no `HEAD` in it. */
function isRepository(folder: BytePath, added?: string): boolean {
  const has = (name: string) => name.toLowerCase() === added || entryAt(`${folder}/${name}`) !== undefined;
  return (has('objects') && has('refs') && (has('HEAD') || has('worktrees'))) || (has('commondir') && has('HEAD'));
}

/** Each entry at any depth, by its path from the folder, with a slash before it. */
function* entriesBelow(folder: BytePath, from = ''): Generator<[BytePath, EntryKind]> {
  for (const name of readdirSync(toFsPath(folder + from), 'latin1')) {
    const below = `${from}/${name}`;
    const kind = kindOf(folder + below);
    yield [below, kind];
    if (kind === 'folder') yield* entriesBelow(folder, below);
  }
}
