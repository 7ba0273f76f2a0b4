// What a shell does that can change files: the paths that it writes itself, and the programs that it runs.
// Undo follows it, to tell a command's changes from those that someone else makes meanwhile.
import { lstatSync, type Stats } from 'node:fs';
import { type BytePath, toFsPath } from '../../base/os/byte-path.js';
import { realBytePath } from '../../base/os/paths.js';

export type FileState = Pick<Stats, 'ino' | 'nlink' | 'size' | 'mtimeMs' | 'ctimeMs' | 'birthtimeMs'>;

/** A write has a path, a program has a pid, and the launch of one has neither. The times are those of `Date.now`. */
export interface Act {
  from: number;
  /** Absolute, with links resolved. A folder stands for all that is in it. */
  path?: BytePath;
  /** The file that was at the path. */
  found?: FileState;
  /** For a move: where the file or folder comes from, and when it was made. */
  source?: { path: BytePath; madeAt: number };
  /** The program is this process or one of its descendants. */
  pid?: number;
  /** The name and value of a variable that the program's descendants inherit, also those that detach themselves. */
  mark?: [string, string];
  /** Set at its end. For a write that leaves a file, it is that file's ctime. */
  until?: number;
}

export type EndAct = (until?: number) => void;

export class ShellActivity {
  private readonly underWay = new Set<Act>();
  private readonly listeners = new Set<(act: Act) => void>();

  get isFollowed(): boolean {
    return this.listeners.size > 0;
  }

  begin(act: Act): EndAct {
    this.underWay.add(act);
    this.tell(act);
    return (until = Date.now()) => {
      if (!this.underWay.delete(act)) return;
      act.until = until;
      this.tell(act);
    };
  }

  /** Tells of each act when it begins, or at once if it is under way, and again when it ends. Returns how to stop. */
  follow(listener: (act: Act) => void): () => void {
    this.listeners.add(listener);
    for (const act of this.underWay) listener(act);
    return () => this.listeners.delete(listener);
  }

  private tell(act: Act): void {
    for (const listener of this.listeners) listener(act);
  }
}

/** That of the shells in this thread. */
export const ownActivity = new ShellActivity();

/**
 * Notes that a program is being started, since it may change a file before its pid is known. The caller calls the result
 * with the program, or with nothing if that failed. It is then noted until it exits.
 */
export function noteLaunch(mark?: Act['mark']): (program?: { pid: number; exited: Promise<unknown> }) => void {
  const from = Date.now();
  const endLaunch = ownActivity.begin({ from });
  return (program) => {
    const end = program && ownActivity.begin({ pid: program.pid, from, mark });
    void program?.exited.then(() => end?.());
    endLaunch();
  };
}

interface WriteKind {
  followsLink?: boolean;
  /** The absolute path of what is moved there. */
  movedFrom?: BytePath;
}

/** Notes that the shell is about to write, make, move or remove something. The caller calls the result afterwards. */
export function noteWrite(absolute: BytePath, { followsLink = false, movedFrom }: WriteKind = {}): () => void {
  if (!ownActivity.isFollowed) return () => {};
  const { path, stats } = locate(absolute, followsLink);
  const moved = movedFrom === undefined ? undefined : locate(movedFrom, false);
  const source = moved?.stats && { path: moved.path, madeAt: moved.stats.birthtimeMs || moved.stats.mtimeMs };
  const end = ownActivity.begin({
    path,
    found: stats?.isFile() ? stateOf(stats) : undefined,
    source,
    from: Date.now(),
  });
  return () => {
    const now = followsLink && stats?.isFile() ? { path, stats: statsAt(path) } : locate(absolute, followsLink);
    const until = now.stats?.isFile() ? now.stats.ctimeMs : Date.now() + 1;
    // A link that led nowhere, or a name in another case, is resolved only now.
    if (now.path !== path) ownActivity.begin({ path: now.path, from: Date.now() })(until);
    end(until);
  };
}

/** Does work that writes at an absolute path. */
export async function whileWriting<T>(absolute: BytePath, work: () => T | Promise<T>, kind?: WriteKind): Promise<T> {
  const end = noteWrite(absolute, kind);
  try {
    return await work();
  } finally {
    end();
  }
}

export function stateOf({ ino, nlink, size, mtimeMs, ctimeMs, birthtimeMs }: FileState): FileState {
  return { ino, nlink, size, mtimeMs, ctimeMs, birthtimeMs };
}

function locate(absolute: BytePath, followsLink: boolean): { path: BytePath; stats?: Stats } {
  const stats = statsAt(absolute);
  const real = stats && (followsLink || !stats.isSymbolicLink()) && attempt(() => realBytePath(absolute));
  if (real) return { path: real, stats: stats.isSymbolicLink() ? statsAt(real) : stats };
  const [, folder = '/', name = ''] = /^(.*\/)([^/]+)\/*$/s.exec(absolute) ?? [];
  return { path: `${(attempt(() => realBytePath(folder)) ?? folder).replace(/\/$/, '')}/${name}`, stats };
}

function statsAt(path: BytePath): Stats | undefined {
  return attempt(() => lstatSync(toFsPath(path), { throwIfNoEntry: false }));
}

function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    // The write itself will fail, and say why.
    return undefined;
  }
}
