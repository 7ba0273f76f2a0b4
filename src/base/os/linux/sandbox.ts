// The sandbox on Linux: bubblewrap's namespaces, a seccomp filter, and the write gate.
// @anthropic-ai/sandbox-runtime's own call of bubblewrap suits a single command. It has one policy for a whole process,
// and puts placeholder files in the project, which a shell that lasts would leave there for hours.
import { readdirSync, readlinkSync } from 'node:fs';
import type { Server } from 'node:net';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import type { Writable } from 'node:stream';
import { toBytePath, toText } from '../byte-path.js';
import { whyNoNativeCalls } from '../libc.js';
import { isWithin, statOf, throughLinksIfPossible } from '../paths.js';
import { findPrograms } from '../processes/path-search.js';
import { type PipedProgram, startWithPipes } from '../processes/run-program.js';
import type { SandboxLayout, SandboxSystem } from '../sandbox-layout.js';
import { GATE_DESCRIPTORS } from './gate/init.js';
import { procTable } from './process-table.js';
import { syscallFilter } from './syscall-filter.js';

const FILTER_DESCRIPTOR = 4;
const ISOLATION =
  `--unshare-user --unshare-pid --unshare-net --unshare-ipc --cap-drop ALL --new-session --die-with-parent --as-pid-1
  --seccomp ${FILTER_DESCRIPTOR} --ro-bind / / --dev /dev --proc /proc`.split(/\s+/);
/** Each mount slows the start, so folders are rebuilt only up to this many entries. The others have their secrets covered one by one. */
const MAX_REBUILT_ENTRIES = 500;

const INSTALL = 'Install the package bubblewrap, as with `sudo apt install bubblewrap`.';
const ALLOW_NAMESPACES =
  'It needs user namespaces. On Ubuntu, give bwrap an AppArmor profile with `userns`; elsewhere raise the sysctl user.max_user_namespaces; ' +
  'in Docker, pass `--security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined`.';

/** Found once, before any confined command has run, since PATH may name a folder that one can write. */
let bwrap = '';

export const bubblewrap: SandboxSystem = {
  hasOwnLoopback: true,

  async whyUnavailable() {
    const noNativeCalls = whyNoNativeCalls();
    if (noNativeCalls) return `It needs native calls, which are off: ${noNativeCalls}. \`underpin doctor\` tells more.`;
    const folders = (process.env.PATH ?? '').split(':').filter((folder) => /^\/(?!.*\/node_modules\/)/.test(folder));
    const [found] = findPrograms('bwrap', toBytePath(folders.join(':') || '/usr/bin'), '/');
    if (found === undefined) return `There is no bwrap on PATH. ${INSTALL}`;
    bwrap = toText(found);
    const child = startBubblewrap(['--', '/bin/sh', '-c', ':'], {}, []);
    let errors = '';
    child.stderr.on('data', (chunk) => (errors += chunk));
    for (const pipe of child.stdio.slice(1)) (pipe as PipedProgram['stdout']).resume();
    child.on('error', (error) => (errors += error.message));
    const status = await new Promise((resolve) => child.on('close', resolve));
    return status === 0 ? undefined : `${errors.trim() || 'bwrap failed'}. ${ALLOW_NAMESPACES}`;
  },

  start({ argv, env, layout, gate }) {
    const { args, fragilePaths, unseenFolders } = mountsFor(layout);
    const child = startBubblewrap([...args, '--', ...gate.argv], gate.env, ['ipc', 'pipe', gate.log, gate.lock]);
    feed(child, GATE_DESCRIPTORS.setup, JSON.stringify({ argv, env, rules: gate.rules }));
    const listener = new Promise<Server>((resolve) =>
      child.once('message', (_message, server) => {
        // Node trusts what comes through its channel, so that is closed before any script runs.
        child.disconnect();
        resolve(server as Server);
      }),
    );
    let init: number | undefined;
    const hasOtherProcesses = (): boolean => {
      init ??= [...procTable.list()].find(({ parent }) => parent === child.pid)?.pid;
      // Two of them are the gate and the program.
      return namesIn(`/proc/${init}/root/proc`)?.filter(Number).length !== 2;
    };
    return { child, fragilePaths, unseenFolders, listener, hasOtherProcesses };
  },
};

function startBubblewrap(args: string[], env: NodeJS.ProcessEnv, others: ('ipc' | 'pipe' | number)[]): PipedProgram {
  const child = startWithPipes([bwrap, ...ISOLATION, ...args], env, 2, others);
  feed(child, FILTER_DESCRIPTOR, syscallFilter());
  return child;
}

/** If the child ends before it has read this, its own message says why. */
function feed(child: PipedProgram, descriptor: number, content: Buffer | string): void {
  (child.stdio.at(descriptor) as Writable).on('error', () => {}).end(content);
}

/** The arguments that lay out the files, and the paths at which a change from outside would undo a mount. */
function mountsFor({ writable, readOnly, hidden, standIns, emptyFile }: SandboxLayout) {
  const mounts = new Map<string, string[]>();
  const secrets = [...hidden, ...standIns.keys()];
  // A mount needs a file, and goes when that is replaced, as credentials often are. So their folders are rebuilt without them.
  const rebuilt = foldersToRebuild(secrets, [...writable, ...hidden]);
  const isShown = (path: string) => !hidden.some((secret) => isWithin(path, secret));
  for (const path of [...rebuilt.values()].flat().filter(isShown)) {
    const stats = statOf(path);
    if (stats?.isSymbolicLink()) mounts.set(path, ['--symlink', readlinkSync(path), path]);
    else if (stats?.isFile() || stats?.isDirectory()) mounts.set(path, ['--ro-bind-try', path, path]);
  }
  for (const folder of rebuilt.keys()) mounts.set(folder, ['--tmpfs', folder]);
  const covered = secrets.filter((path) => !rebuilt.has(folderAbove(path)));
  for (const path of covered) {
    const stats = statOf(path);
    if (stats) mounts.set(path, stats.isDirectory() ? ['--tmpfs', path] : ['--ro-bind', emptyFile, path]);
  }
  for (const [path, standIn] of standIns) mounts.set(path, ['--ro-bind', standIn, path]);
  for (const path of writable) mounts.set(path, ['--bind', path, path]);
  for (const path of readOnly) mounts.set(path, ['--ro-bind', path, path]);

  // A folder with a mount on it cannot be moved, even if another mount covers that. Files still move in and out of it.
  const pinned = new Set<string>();
  const isBelowWritable = (path: string) => writable.some((top) => path !== top && isWithin(path, top));
  for (const path of mounts.keys())
    for (let folder = dirname(path); isBelowWritable(folder); folder = dirname(folder)) pinned.add(folder);
  const outerFirst = (paths: Iterable<string>) => [...paths].sort((a, b) => a.length - b.length);
  const args = [
    ...outerFirst(pinned).flatMap((folder) => ['--ro-bind', folder, folder]),
    ...outerFirst(mounts.keys()).flatMap((path) => mounts.get(path) ?? []),
    ...[...mounts].flatMap(([path, [option]]) => (option === '--tmpfs' ? ['--remount-ro', path] : [])),
  ];
  const unseenFolders = () =>
    [...rebuilt.keys()]
      .flatMap((folder) => pathsIn(folder) ?? [])
      .filter((path) => !mounts.has(path) && isShown(path) && statOf(path)?.isDirectory());
  return { args, fragilePaths: [...covered, ...readOnly.filter(isBelowWritable)], unseenFolders };
}

/** The folders in the home that hold these paths or would, each with its entries. None lies in one of `mounted`. */
function foldersToRebuild(secrets: string[], mounted: string[]): Map<string, string[]> {
  const home = throughLinksIfPossible(homedir());
  const rebuilt = new Map<string, string[]>();
  let room = MAX_REBUILT_ENTRIES;
  for (const folder of new Set([home, ...secrets.map(folderAbove)])) {
    if (home === '/' || !isWithin(folder, home) || mounted.some((path) => isWithin(folder, path))) continue;
    const paths = pathsIn(folder);
    if (!paths || paths.length > room) continue;
    room -= paths.length;
    rebuilt.set(folder, paths);
  }
  return rebuilt;
}

/** The nearest one that exists. */
function folderAbove(path: string): string {
  return statOf(dirname(path)) ? dirname(path) : folderAbove(dirname(path));
}

function pathsIn(folder: string): string[] | undefined {
  return namesIn(folder)?.map((name) => join(folder, name));
}

function namesIn(folder: string): string[] | undefined {
  try {
    return readdirSync(folder);
  } catch {
    return undefined;
  }
}
