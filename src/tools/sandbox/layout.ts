// Decides what a sandbox may write, what it may only read, and what is hidden from it.
import { closeSync, mkdirSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join, relative, sep } from 'node:path';
import { cacheFolder, configFolder, dataFolder, sessionViewsFolder, viewsFolder } from '../../base/os/app-folders.js';
import { isWithin, statOf, throughLinksIfPossible } from '../../base/os/paths.js';
import { privateFolderIn } from '../../base/os/private-folder.js';
import { sandboxSystem } from '../../base/os/sandbox.js';
import { PROCESSES_FOLDER, type SandboxLayout, type SandboxSystem } from '../../base/os/sandbox-layout.js';
import { quoted, UnderpinError } from '../../base/runtime/errors.js';
import { tolerating } from '../../base/runtime/system-error.js';
import { gitEnvironment } from '../../engines/files/git-config.js';
import { installationsIn } from '../paths/autorun-files.js';
import type { Variables } from '../shell/child/messages.js';
import type { OverflowFolder } from '../shell/overflow-folder.js';
import { openLock } from './gate-locks.js';
import { alternatesOf, repositoryOf } from './git-folders.js';
import { GuardedFiles } from './guarded-files.js';
import { cleanedSettings, keyStores, settingsFiles, settingsWithSecrets, withoutCredentials } from './key-stores.js';
import type { PrivateFolders } from './private-folders.js';
import type { GuardedPaths } from './write-rules.js';

/** Bubblewrap takes 9,000 arguments, and each of these needs a mount for itself and for the folders above it. */
const MAX_GUARDED_FILES = 1000;

export interface LayoutOptions {
  /** The folders that commands may write. All paths here are absolute, with links resolved. */
  roots: string[];
  /** Folders to hide, beside the stores of keys and Underpin's usual ones. */
  excluded: string[];
  /** The conversation's long outputs, which stay readable within those. */
  overflow: OverflowFolder;
}

/** Rejects with the cause and the cure if commands in these folders cannot be confined. */
export async function checkSandbox(roots: string[]): Promise<SandboxSystem> {
  const stores = [...keyStores({}), ...settingsWithSecrets()];
  for (const root of roots) {
    const store = stores.find((path) => isWithin(path, root)) ?? ownFolders().find((path) => path === root);
    if (!store) continue;
    const cause = `${quoted(root)} cannot be confined, since it holds the place of ${quoted(store)}`;
    throw new UnderpinError('SANDBOX_UNAVAILABLE', `${cause}. Work in a project's own folder.`);
  }
  const system = await sandboxSystem();
  // Pauses count from now on. A failure is met again when a sandbox starts.
  tolerating(['EACCES', 'EROFS', 'ENOSPC'], () => closeSync(openLock()));
  return system;
}

/** What a sandbox on these roots hides. A key that a variable names within one is a file of the project. */
export function hiddenFrom(roots: string[], env: Variables = process.env): string[] {
  const stores = keyStores(env).filter((path) => !roots.some((root) => isWithin(path, root)));
  return [...stores, ...settingsWithSecrets(), ...ownFolders()];
}

function ownFolders(): string[] {
  const lasting = [dataFolder(), cacheFolder(), configFolder(), viewsFolder(), sessionViewsFolder()];
  // Another process may have been started without TMPDIR, and a browser's files go among the snaps.
  const shared = [tmpdir(), '/tmp', join(homedir(), 'snap')].filter(statOf);
  return [...lasting.map(throughLinksIfPossible), ...shared.map((folder) => privateFolderIn(folder))];
}

/**
 * Works out the layout from the disk as it is now.
 * @internal
 */
export async function layOut(
  { roots, excluded, overflow }: LayoutOptions,
  folders: PrivateFolders,
  env: Variables,
): Promise<{ layout: SandboxLayout; files: GuardedFiles; rules: GuardedPaths }> {
  folders.renew();
  // Any of them may get a token later, as by `npm login`.
  const settings = settingsFiles().filter((path) => !roots.some((root) => isWithin(path, root)));
  const present = settings.filter((path) => statOf(path)?.isFile());
  const standIns = new Map(present.map((path, index) => [path, join(folders.own, `settings-${index}`)]));
  for (const [path, standIn] of standIns) writeFileSync(standIn, cleanedSettings(path));
  const emptyFile = join(folders.own, 'empty');
  writeFileSync(emptyFile, '');
  // Another command of Underpin's may make one at any time, which would end this sandbox.
  for (const folder of ownFolders()) tryToMake(folder, 0o700);
  const missing = settings.filter((path) => !statOf(path));
  const hidden = [...new Set([...hiddenFrom(roots, env), ...missing, ...excluded])].filter(
    (path) => path !== PROCESSES_FOLDER,
  );
  const repositories = roots.flatMap((root) => repositoryOf(root) ?? []);
  const gitFolders = [...new Set(repositories.map(({ commonFolder }) => commonFolder))].filter(
    (folder) => !roots.some((root) => isWithin(folder, root)),
  );
  // Only what exists can be mounted on.
  const outputs = overflow.make();
  for (const { commonFolder } of repositories) tryToMake(join(commonFolder, 'hooks'));
  const files = new GuardedFiles({
    roots,
    gitFolders,
    worktrees: repositories.map(({ worktree }) => worktree),
    indexFiles: repositories.map(({ gitFolder }) => join(gitFolder, 'index')),
    hidden,
    git: gitEnvironment((name) => env[name]),
  });
  const guarded = await files.adoptAll();
  if (guarded.length > MAX_GUARDED_FILES) {
    const cause = `The sandbox can guard ${MAX_GUARDED_FILES} files that run later, and ${quoted(roots[0])} has ${guarded.length}`;
    throw new UnderpinError('SANDBOX_UNAVAILABLE', `${cause}. Work in a folder below it.`);
  }
  const readOnly = [
    ...guarded,
    ...roots.flatMap(viewAround).filter((path) => !roots.includes(path)),
    ...roots.flatMap(installationsIn),
    outputs,
  ];
  const writable = [...roots, ...gitFolders, folders.temporary, folders.caches];
  const { fixed, sourceFolders } = files.adopted;
  const rules = {
    writable,
    tops: [...roots, ...gitFolders],
    fixed: [...fixed, ...roots.flatMap(installationsIn)],
    sourceFolders,
    gitVariables: withoutCredentials(env),
  };
  return { layout: { writable, readOnly, hidden, standIns, emptyFile }, files, rules };
}

/** Views are hidden, but work in one needs the rest of it, and the objects that its repository borrows. */
function viewAround(root: string): string[] {
  const folders = [viewsFolder(), sessionViewsFolder()].map(throughLinksIfPossible);
  if (root.startsWith(join(privateFolderIn(), '.underpin-view-'))) folders.push(privateFolderIn());
  const folder = folders.find((one) => isWithin(root, one));
  if (!folder) return [];
  const borrowed = alternatesOf(root).filter((path) => isWithin(path, folder) && /\/git-\d+-objects$/.test(path));
  return [join(folder, relative(folder, root).split(sep)[0]), ...borrowed];
}

function tryToMake(folder: string, mode?: number): void {
  try {
    mkdirSync(folder, { recursive: true, mode });
  } catch {
    // What cannot be made here cannot be made in the sandbox either.
  }
}
