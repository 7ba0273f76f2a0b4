// Makes the system calls that change files, on behalf of a sandbox's threads. To check a call and then let it go on would
// not do, since another thread could change its path in between.
import { closeSync, constants, fstatSync, lstatSync, readlinkSync, type Stats, statSync, unlinkSync } from 'node:fs';
import { ifPresent, systemError, tolerating } from '../../../runtime/system-error.js';
import { type BytePath, toFsPath } from '../../byte-path.js';
import { cString } from '../../posix/calls.js';
import { AT_FDCWD, AT_SYMLINK_NOFOLLOW, O_CLOEXEC } from '../constants.js';
import { DRAFT_DESCRIPTOR, type GatedCall } from '../syscall-filter.js';
import type { Caller, Place } from './caller.js';
import type { Native } from './native.js';
import { Sockets } from './sockets.js';

const { O_WRONLY, O_RDWR, O_CREAT, O_EXCL, O_TRUNC, O_DIRECTORY, O_NOFOLLOW, O_NOCTTY, O_NONBLOCK } = constants;
const [AT_REMOVEDIR, AT_SYMLINK_FOLLOW, AT_EMPTY_PATH] = [0x200, 0x400, 0x1000];
const [RENAME_NOREPLACE, RENAME_EXCHANGE] = [1, 2];
const [F_SETFL, F_ADD_SEALS, ALL_SEALS, MFD_ALLOW_SEALING] = [4, 1033, 0xf, 2];
/** `struct utimbuf`, and a pair of `struct timeval` or `struct timespec`. */
const [UTIMBUF_BYTES, TIMES_BYTES] = [16, 32];
const SET_ID_BITS = 0o6000;
/** In the sandbox, this user and group id stands for all but the user's own. No file can be given to it. */
const OVERFLOW_ID = 65534;
const DRAFT_NAME = 'underpin-draft';
/** A program may end without closing its draft. */
const MAX_DRAFTS = 64;

export type EntryKind = 'file' | 'folder' | 'link' | 'other';
/** A file that is about to be emptied needs none of its content, which may take gigabytes. */
export type Change = 'content' | 'emptying' | 'times' | 'attributes';

/** Each check refuses by throwing as `node:fs` does. Paths are absolute, with no link before the last name. */
export interface GateRules {
  /** The folders that it guards. */
  readonly tops: BytePath[];
  /** Checks that they are still at their paths. */
  checkTops(): void;
  /** Checks that such an entry may be made or written. Returns true for a file whose content decides, which only `place` writes. */
  admit(path: BytePath, kind: EntryKind): boolean;
  /** Checks the content of `source`, and puts a copy of it at `path`. */
  place(path: BytePath, source: BytePath, mode: number): void;
  /** Checks that what is there, if anything, may be removed or changed. Returns true as `admit` does. */
  release(path: BytePath): boolean;
  /** Whether a file that may not be replaced is the same as `source` already. */
  isKeptAsIs(path: BytePath, source: BytePath): boolean;
  /** Checks that all that is in a folder may move with it. */
  admitBelow(from: BytePath, to: BytePath): void;
  /** Sees to it that a change of what is there reaches none of its other hard links that may not be changed. */
  separate(place: Place, change: Change): void;
  refuse(path: BytePath): never;
  /** What is there has just been linked or moved. */
  onNamed(path: BytePath): void;
  onChanged(path: BytePath): void;
  /** A `chown` has succeeded without giving the file away. */
  onOwnerKept(path: BytePath): void;
}

/** A call's success, a descriptor to hand over, that the kernel is to make the call itself, or that it would block. */
export type Outcome = undefined | Handover | 'continue' | 'later';

export interface Handover {
  descriptor: number;
  closesOnExec: boolean;
  /** The number that it must get. */
  as?: number;
}

export function requestHandlers(native: Native, rules: GateRules): Record<GatedCall, (caller: Caller) => Outcome> {
  const { checked } = native;
  const sockets = new Sockets(native);
  /** By inode. */
  const drafts = new Map<number, { descriptor: number; path: BytePath; mode: number }>();

  const here = (caller: Caller, index: number, follows = false) =>
    caller.resolve(AT_FDCWD, caller.string(index), follows);
  /** For a folder's descriptor and the path that follows it. */
  const at = (caller: Caller, index: number, follows = false, flags = 0) => {
    const given = caller.string(index + 1);
    if (given === '' && flags & AT_EMPTY_PATH) return caller.behind(caller.int(index));
    return caller.resolve(caller.int(index), given, follows);
  };
  const opened = (caller: Caller) => caller.behind(caller.int(0));
  /** For a call that begins with a folder's descriptor and a path, and has its flags at this index. */
  const flagged = (caller: Caller, index: number) =>
    at(caller, 0, !(caller.int(index) & AT_SYMLINK_NOFOLLOW), caller.int(index));
  const noFollow = ({ isNameless }: Place) => (isNameless ? 0 : AT_SYMLINK_NOFOLLOW);

  function adoptUmask(caller: Caller): number {
    const mask = Number.parseInt(caller.status('Umask'), 8);
    native.umask(mask);
    return mask;
  }

  function make({ path }: Pick<Place, 'path'>, kind: EntryKind, call: () => number): undefined {
    if (rules.admit(path, kind)) rules.refuse(path);
    checked(call());
    if (kind !== 'folder') rules.onChanged(path);
  }

  function open(caller: Caller, folder: number, index: number, flags: number, mode: number): Outcome {
    const isExclusive = (flags & O_CREAT) !== 0 && (flags & O_EXCL) !== 0;
    let place = caller.resolve(folder, caller.string(index), !isExclusive && !(flags & O_NOFOLLOW));
    if (place.path === '/dev/tty') place = caller.resolve(AT_FDCWD, caller.terminal(), false);
    const { path, argument, isNameless } = place;
    const mask = flags & O_CREAT ? adoptUmask(caller) : 0;
    const closesOnExec = (flags & O_CLOEXEC) !== 0;
    if (rules.admit(path, 'file')) {
      const exists = rules.release(path);
      if (exists ? isExclusive : !(flags & O_CREAT)) throw systemError(exists ? 'EEXIST' : 'ENOENT');
      if (exists && !(flags & O_TRUNC)) rules.refuse(path);
      return { descriptor: newDraft(caller, path, mode & ~mask), closesOnExec, as: DRAFT_DESCRIPTOR };
    }
    // An open that asks for a folder fails on a file.
    const wantsFolder = flags & O_DIRECTORY || argument.toString('latin1').endsWith('/\0');
    if (!isExclusive && !wantsFolder && flags & (O_WRONLY | O_RDWR | O_TRUNC))
      rules.separate(place, flags & O_TRUNC ? 'emptying' : 'content');
    // To wait here for a FIFO's reader would stop the whole sandbox.
    const ownFlags = O_NOCTTY | O_NONBLOCK | (isNameless ? 0 : O_NOFOLLOW);
    const attempt = () => caller.hold(checked(native.open(argument, flags | ownFlags, mode)));
    const descriptor = tolerating(flags & O_NONBLOCK ? [] : ['ENXIO'], attempt);
    if (descriptor === undefined) {
      if (statSync(toFsPath(path)).isFIFO()) return 'later';
      throw systemError('ENXIO');
    }
    native.fcntl(descriptor, F_SETFL, flags);
    rules.onChanged(path);
    return { descriptor, closesOnExec };
  }

  /** A file whose content decides is written to memory. The filter reports the `close` of its one descriptor. */
  function newDraft(caller: Caller, path: BytePath, mode: number): number {
    const taken = ifPresent(() => readlinkSync(`/proc/${caller.thread}/fd/${DRAFT_DESCRIPTOR}`));
    if (taken && (!taken.startsWith(`/memfd:${DRAFT_NAME}`) || drafts.has(draftOf(caller)))) rules.refuse(path);
    const descriptor = checked(native.memfdCreate(DRAFT_NAME, MFD_ALLOW_SEALING));
    drafts.set(fstatSync(descriptor).ino, { descriptor, path, mode });
    for (const [inode, oldest] of drafts)
      if (drafts.size > MAX_DRAFTS && drafts.delete(inode)) closeSync(oldest.descriptor);
    return descriptor;
  }

  function draftOf({ thread }: Caller): number {
    return ifPresent(() => statSync(`/proc/${thread}/fd/${DRAFT_DESCRIPTOR}`).ino) ?? 0;
  }

  function closeDraft(caller: Caller): Outcome {
    const inode = draftOf(caller);
    const draft = drafts.get(inode);
    if (!draft) return 'continue';
    drafts.delete(inode);
    // What is still written through a copy of the descriptor must fail, and not be lost in silence.
    native.fcntl(caller.hold(draft.descriptor), F_ADD_SEALS, ALL_SEALS);
    const { path } = caller.resolve(AT_FDCWD, draft.path, false);
    rules.admit(path, 'file');
    // A shell closes the descriptor before it writes, and the file must not be emptied for that.
    if (rules.release(path) && fstatSync(draft.descriptor).size === 0) rules.refuse(path);
    rules.place(path, `/proc/self/fd/${draft.descriptor}`, draft.mode);
    rules.onChanged(path);
    return 'continue';
  }

  function mkdir(caller: Caller, place: Place, mode: number): Outcome {
    adoptUmask(caller);
    return make(place, 'folder', () => native.mkdir(place.argument, mode));
  }

  function mknod(caller: Caller, place: Place, mode: number, device: number): Outcome {
    adoptUmask(caller);
    return make(place, 'other', () => native.mknodat(AT_FDCWD, place.argument, mode, device));
  }

  function symlink(target: BytePath, place: Place): Outcome {
    return make(place, 'link', () => native.symlink(cString(target), place.argument));
  }

  function link(from: Place, to: Place): undefined {
    // The second name could be written.
    if (rules.release(from.path)) rules.refuse(from.path);
    const [kind, flags] = from.isNameless ? ['file' as const, AT_SYMLINK_FOLLOW] : [kindOf(from.path), 0];
    // libgit2 tries a link before a rename, and falls back after this error.
    if (rules.admit(to.path, kind)) throw systemError('EPERM');
    make(to, kind, () => native.linkat(AT_FDCWD, from.argument, AT_FDCWD, to.argument, flags));
    for (const { path } of [from, to]) rules.onNamed(path);
  }

  /** Returns true as `admit` does. */
  function admitMove(from: BytePath, to: BytePath): boolean {
    const kind = kindOf(from);
    rules.release(from);
    rules.release(to);
    if (kind === 'folder') rules.admitBelow(from, to);
    return rules.admit(to, kind);
  }

  function rename(from: Place, to: Place, flags: number): undefined {
    if (flags === 0 && rules.isKeptAsIs(to.path, from.path)) return unlink(from, 0);
    const needsCopy = admitMove(from.path, to.path);
    if (flags & RENAME_EXCHANGE && (needsCopy || admitMove(to.path, from.path))) rules.refuse(to.path);
    if (!needsCopy) checked(native.renameat2(AT_FDCWD, from.argument, AT_FDCWD, to.argument, flags));
    else if (flags & RENAME_NOREPLACE && rules.release(to.path)) throw systemError('EEXIST');
    else if (from.path !== to.path) {
      rules.place(to.path, from.path, lstatSync(toFsPath(from.path)).mode);
      unlinkSync(toFsPath(from.path));
    }
    for (const { path } of [from, to]) rules.onChanged(path);
    rules.onNamed(to.path);
  }

  function unlink({ path, argument }: Place, flags: number): undefined {
    rules.release(path);
    checked(native.unlinkat(AT_FDCWD, argument, flags));
    if (flags !== AT_REMOVEDIR) rules.onChanged(path);
  }

  function truncate(place: Place, length: bigint): Outcome {
    return make(place, 'file', () => {
      rules.separate(place, 'content');
      return native.truncate(place.argument, BigInt.asIntN(64, length));
    });
  }

  /** Changes what a file has beside its content. `isAlreadySo` spares a recursive command a copy of each hard link. */
  function alter(place: Place, change: Change, call: () => number, isAlreadySo?: (stats: Stats) => boolean): undefined {
    rules.release(place.path);
    if (!isAlreadySo?.(statsOf(place))) rules.separate(place, change);
    checked(call());
  }

  function chmod(place: Place, mode: number): undefined {
    const stats = statsOf(place);
    if (stats.isSymbolicLink()) throw systemError('EOPNOTSUPP');
    const isAlreadySo = () => ((stats.mode ^ mode) & 0o7777) === 0;
    alter(place, 'attributes', () => native.chmod(place.argument, mode), isAlreadySo);
    if (!stats.isDirectory()) rules.onChanged(place.path);
  }

  /** The user's id is at `index`, and the group's follows. A copy of another's file, as by `rsync -a`, stays the user's. */
  function chown(caller: Caller, place: Place, index: number): undefined {
    const asked = [caller.int(index), caller.int(index + 1)];
    const [user, group] = asked.map((id) => (id === OVERFLOW_ID ? -1 : id));
    const isAlreadySo = ({ uid, gid, mode }: Stats) =>
      [-1, uid].includes(user) && [-1, gid].includes(group) && !(mode & SET_ID_BITS);
    const call = () => native.fchownat(AT_FDCWD, place.argument, user, group, noFollow(place));
    alter(place, 'attributes', call, isAlreadySo);
    const { uid, gid } = statsOf(place);
    if ([uid, gid].some((id, at) => asked[at] === OVERFLOW_ID && id !== OVERFLOW_ID))
      rules.onOwnerKept(place.isNameless ? readlinkSync(place.path, 'latin1') : place.path);
  }

  function utime(caller: Caller, place: Place): Outcome {
    return alter(place, 'times', () => native.utime(place.argument, caller.whole(1, UTIMBUF_BYTES)));
  }

  function utimes(caller: Caller, place: Place, index: number): Outcome {
    return alter(place, 'times', () => native.utimes(place.argument, caller.whole(index, TIMES_BYTES)));
  }

  function utimensat(caller: Caller, place: Place): Outcome {
    const call = () => native.utimensat(AT_FDCWD, place.argument, caller.whole(2, TIMES_BYTES), noFollow(place));
    return alter(place, 'times', call);
  }

  function setxattr(caller: Caller, place: Place): Outcome {
    const [name, length] = [cString(caller.string(1)), Number(caller.long(3))];
    const set = place.isNameless ? native.setxattr : native.lsetxattr;
    return alter(place, 'attributes', () => set(place.argument, name, caller.whole(2, length), length, caller.int(4)));
  }

  function removexattr(caller: Caller, place: Place): Outcome {
    const remove = place.isNameless ? native.removexattr : native.lremovexattr;
    return alter(place, 'attributes', () => remove(place.argument, cString(caller.string(1))));
  }

  function bind(caller: Caller): Outcome {
    adoptUmask(caller);
    return sockets.bind(caller, (path, call) => make({ path }, 'other', call));
  }

  return {
    open: (caller) => open(caller, AT_FDCWD, 0, caller.int(1), caller.int(2)),
    creat: (caller) => open(caller, AT_FDCWD, 0, O_WRONLY | O_CREAT | O_TRUNC, caller.int(1)),
    openat: (caller) => open(caller, caller.int(0), 1, caller.int(2), caller.int(3)),
    close: closeDraft,
    mkdir: (caller) => mkdir(caller, here(caller, 0), caller.int(1)),
    mkdirat: (caller) => mkdir(caller, at(caller, 0), caller.int(2)),
    mknod: (caller) => mknod(caller, here(caller, 0), caller.int(1), caller.int(2)),
    mknodat: (caller) => mknod(caller, at(caller, 0), caller.int(2), caller.int(3)),
    symlink: (caller) => symlink(caller.string(0), here(caller, 1)),
    symlinkat: (caller) => symlink(caller.string(0), at(caller, 1)),
    link: (caller) => link(here(caller, 0), here(caller, 1)),
    linkat: (caller) => link(at(caller, 0, (caller.int(4) & AT_SYMLINK_FOLLOW) !== 0, caller.int(4)), at(caller, 2)),
    rename: (caller) => rename(here(caller, 0), here(caller, 1), 0),
    renameat: (caller) => rename(at(caller, 0), at(caller, 2), 0),
    renameat2: (caller) => rename(at(caller, 0), at(caller, 2), caller.int(4)),
    unlink: (caller) => unlink(here(caller, 0), 0),
    rmdir: (caller) => unlink(here(caller, 0), AT_REMOVEDIR),
    unlinkat: (caller) => unlink(at(caller, 0), caller.int(2)),
    truncate: (caller) => truncate(here(caller, 0, true), caller.long(1)),
    chmod: (caller) => chmod(here(caller, 0, true), caller.int(1)),
    fchmod: (caller) => chmod(opened(caller), caller.int(1)),
    fchmodat: (caller) => chmod(at(caller, 0, true), caller.int(2)),
    fchmodat2: (caller) => chmod(flagged(caller, 3), caller.int(2)),
    chown: (caller) => chown(caller, here(caller, 0, true), 1),
    lchown: (caller) => chown(caller, here(caller, 0), 1),
    fchown: (caller) => chown(caller, opened(caller), 1),
    fchownat: (caller) => chown(caller, flagged(caller, 4), 2),
    utime: (caller) => utime(caller, here(caller, 0, true)),
    utimes: (caller) => utimes(caller, here(caller, 0, true), 1),
    futimesat: (caller) => utimes(caller, caller.long(1) ? at(caller, 0, true) : opened(caller), 2),
    utimensat: (caller) => utimensat(caller, caller.long(1) ? flagged(caller, 3) : opened(caller)),
    setxattr: (caller) => setxattr(caller, here(caller, 0, true)),
    lsetxattr: (caller) => setxattr(caller, here(caller, 0)),
    fsetxattr: (caller) => setxattr(caller, opened(caller)),
    removexattr: (caller) => removexattr(caller, here(caller, 0, true)),
    lremovexattr: (caller) => removexattr(caller, here(caller, 0)),
    fremovexattr: (caller) => removexattr(caller, opened(caller)),
    bind,
    connect: (caller) => sockets.connect(caller),
  };
}

function statsOf({ path, isNameless }: Place): Stats {
  return (isNameless ? statSync : lstatSync)(toFsPath(path));
}

export function kindOf(path: BytePath): EntryKind {
  const stats = lstatSync(toFsPath(path));
  return stats.isFile() ? 'file' : stats.isDirectory() ? 'folder' : stats.isSymbolicLink() ? 'link' : 'other';
}
