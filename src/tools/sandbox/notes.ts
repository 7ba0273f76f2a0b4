// Tells a model what the sandbox stopped, and what it can do. The kernel reports no refusal, so some of this is read
// from a command's output.
import { homedir } from 'node:os';
import { isWithin } from '../../base/os/paths.js';
import { isHostName } from './host-names.js';

export const MAX_NAMED_FILES = 10;

/** What programs print when they meet each limit, with the limit. */
const SIGNS: { pattern: RegExp; limit: string; needsFailure?: boolean }[] = [
  {
    pattern: /Read-only file system|\bEROFS\b|resource busy|\bEBUSY\b|unable to create temporary object directory/i,
    limit:
      "It writes only in the working folder and in $TMPDIR, and not to git's hooks and settings or other files that run later.",
  },
  {
    pattern:
      /Network is unreachable|ENETUNREACH|Could(n't| not) (resolve|connect)|EAI_AGAIN|ENOTFOUND|failure in name resolution|Connection refused|ECONNREFUSED|Failed to connect/i,
    limit: "It has no network but an HTTP proxy, and its loopback does not lead to the user's servers.",
    needsFailure: true,
  },
  {
    pattern: /Operation not permitted|\bEPERM\b|no new privileges/i,
    limit: "It allows none of the user's Unix sockets, no privileges and no sandbox of its own.",
    needsFailure: true,
  },
  {
    pattern: /cross-device link|\bEXDEV\b/i,
    limit:
      'No hard link or rename crosses the edge of the working folder or of $TMPDIR. Copy instead, as with git clone without --local, or cp without -l.',
    needsFailure: true,
  },
  {
    pattern: /EROFS.{0,300}(pnpm\/store|share\/pnpm)/,
    limit:
      'pnpm\'s store is read-only. pnpm install --force --store-dir "$XDG_CACHE_HOME/pnpm/store" installs all anew from another, which pnpm add must then be given too.',
  },
  {
    pattern: /\.m2\/repository\/\S+ \((No such file or directory|Read-only file system)\)/,
    limit:
      'The user\'s Maven repository is read-only. With -Dmaven.repo.local="$XDG_CACHE_HOME/maven", Maven fetches all anew into another.',
    needsFailure: true,
  },
  {
    pattern: /gpg failed to sign|Couldn't (load public key|get agent socket)/,
    limit: 'It hides signing keys. git commit --no-gpg-sign needs none.',
    needsFailure: true,
  },
];

/** Node's recursive `mkdir` reports a read-only file system like this. */
const FAILED_MKDIR = /ENOENT(?=: no such file or directory, mkdir '(\/[^'\n]*)')/g;

/** Git goes on after such a file, and may even end with status 0. */
const GIT_SKIPPED = /^(error|warning): unable to (create|unlink)/m;
const HALF_UPDATED =
  'Git has updated only some files. See git status: the refused ones may show as changed, and that must not be committed. ' +
  'If HEAD has moved, git restore of those files outside the sandbox completes it.';

/** Git may say that a branch now tracks another, although it could not record that. */
const GIT_SETTINGS = /\.git(\/(.+\/)?config(\.worktree)?)?$/;
const NOT_RECORDED =
  "Git's settings can name programs, so those of existing repositories are read-only, and a new one gets only plain ones. " +
  'The setting, remote, upstream or submodule was not recorded. git -c NAME=VALUE sets one for a single command.';

export interface Stops {
  script: string;
  output: string;
  hasFailed: boolean;
  blockedHosts: string[];
  /** The files that the write gate refused. */
  refused: string[];
  /** The hard links that got a copy of their own. */
  separated: string[];
  /** The files that a `chown` did not give away, although it succeeded. */
  ownerKept: string[];
  /** The new files that run later, each with its new path if it could be renamed. */
  setAside: Map<string, string | undefined>;
  /** The hidden paths that a text names. */
  hiddenIn(text: string): string[];
  isWritable(path: string): boolean;
  /** Whether there is a user to ask. */
  canAsk: boolean;
}

export function notesOn(stops: Stops): string[] {
  const { script, output, hasFailed, blockedHosts, refused, separated, ownerKept, setAside, hiddenIn, canAsk } = stops;
  const errors = output.replace(FAILED_MKDIR, (code, path) => (stops.isWritable(path) ? code : 'EROFS'));
  const signs = SIGNS.filter(({ pattern, needsFailure }) => (hasFailed || !needsFailure) && pattern.test(errors));
  const hidden = hiddenIn(hasFailed ? `${script}\n${output}` : script);
  const names = blockedHosts.filter(isHostName);
  const addresses = blockedHosts.filter((host) => !isHostName(host));
  const limits = [
    ...(names.length + refused.length > 0 ? [] : signs).map(
      ({ limit }) => `The sandbox may have stopped this. ${limit}`,
    ),
    ...(hidden.length > 0 ? [`The sandbox hides ${hidden.join(', ')}.`] : []),
    ...(addresses.length > 0 ? [`The sandbox blocked ${addresses.join(', ')}, which cannot be allowed.`] : []),
    ...(refused.length > 0 ? [refusalOf(refused)] : []),
    ...(refused.some((path) => GIT_SETTINGS.test(path)) ? [NOT_RECORDED] : []),
    ...(refused.length > 0 && GIT_SKIPPED.test(output) ? [HALF_UPDATED] : []),
    ...[...setAside].map(([path, aside]) =>
      aside
        ? `The sandbox allows no new ${path}, since another program may run it. It was renamed to ${aside}.`
        : `${path} is new, another program may run it, and the sandbox could not rename it. Tell the user.`,
    ),
  ];
  const forHosts = canAsk
    ? `To ask the user, run it again with allowHosts: ${JSON.stringify(names)}.`
    : 'The user can allow hosts where Underpin is set up.';
  const forLimits = canAsk
    ? 'If the command needs that, run it again with outsideSandbox: true, which asks the user.'
    : 'If the command needs that, ask the user to run it.';
  return [
    ...(separated.length > 0 ? [separationOf(separated)] : []),
    ...(ownerKept.length > 0
      ? [`The sandbox gives no file to another user or group, so the owners of ${listOf(ownerKept)} are unchanged.`]
      : []),
    ...(names.length > 0 ? [`The sandbox blocked the connection to ${names.join(', ')}. ${forHosts}`] : []),
    ...(limits.length > 0 ? [...limits, forLimits] : []),
  ];
}

function listOf(paths: string[]): string {
  const more = paths.length > MAX_NAMED_FILES ? ` and ${paths.length - MAX_NAMED_FILES} more` : '';
  return paths.slice(0, MAX_NAMED_FILES).join(', ') + more;
}

function refusalOf(paths: string[]): string {
  return `The sandbox refused to write ${listOf(paths)}, which another program may run. In $TMPDIR such files are allowed.`;
}

function separationOf(paths: string[]): string {
  return `${listOf(paths)} had hard links that the sandbox may not write, so it changed a copy. The other names are as they were.`;
}

/** The paths that a text names, with `~` or `$HOME` too, for which `isHidden` holds. */
export function pathsNamedIn(text: string, isHidden: (path: string) => boolean): string[] {
  const words = text.replaceAll('"', '').match(/(?<![\w./-])(~|\$HOME|\$\{HOME\})?\/[^\s'`:;|&<>(),]+/g) ?? [];
  const paths = [...new Set(words)].map((word) => word.replace(/^[~$][^/]*/, () => homedir()));
  return paths.filter(isHidden).slice(0, 3);
}

/** Whether the deepest of the hidden and the shown folders above a path is a hidden one. */
export function isHiddenBy(path: string, hidden: string[], shown: string[]): boolean {
  return hidden.some(
    (one) => isWithin(path, one) && !shown.some((other) => isWithin(path, other) && isWithin(other, one)),
  );
}
