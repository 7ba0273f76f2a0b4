// Decides which tool calls ask for permission in which mode, and words the reason.
import { join, resolve } from 'node:path';
import { toBytePath, toText } from '../../../base/os/byte-path.js';
import { isWithin, overlap, statOf, throughLinks, throughLinksIfPossible } from '../../../base/os/paths.js';
import { gitEnvironment, locateRepository } from '../../../engines/files/git-config.js';
import { AutorunFiles } from '../../../tools/paths/autorun-files.js';
import { hasGitName, isGitData } from '../../../tools/paths/git-data.js';
import { asWritten, relativeTo } from '../../../tools/paths/locate.js';
import { SecretFiles } from '../../../tools/paths/secret-files.js';
import type { PreparedCall } from '../../../tools/types.js';
import { PERMISSION_MODES, type PermissionMode } from '../../protocol/records.js';
import type { SessionContext } from '../session-contexts.js';
import { commandGrants, type Grant } from './command-grants.js';
import { type GitCommand, printedFiles } from './printed-files.js';

/** What the user would be asked before a call runs. */
export interface Question {
  reason: string;
  /** The strictest mode that does not ask. Absent if every mode asks. */
  allowedBy?: PermissionMode;
  /** The call runs unasked once all of them are granted. Empty if no grant can cover it. */
  grants: Grant[];
}

/** A call of a file tool. */
export interface FileCall {
  prepared: PreparedCall;
  /** The files that it would write, relative to the root, once that is known. */
  planned: string[];
  /** The environment of the turn's terminal, which says where the user's settings for git are. */
  env: Record<string, string | undefined>;
  /** A confined write reaches no hard link beyond the sandbox. */
  isConfined: boolean;
}

/** What a command's question depends on, beside the command. */
export interface CommandCall {
  env: FileCall['env'];
  signal: AbortSignal;
  isGranted(grant: Grant): boolean;
}

const EDITS: Grant = {
  key: 'edits',
  words: "changes to ordinary files in the session's folder, but not to git's data, secrets or what runs by itself",
};
const WHOLE_REPOSITORY: Grant = { key: 'repository', words: "git showing files outside the session's folder" };
const MAX_NAMED_FILES = 5;

/** The shell's own searches keep secrets out of their output. A job runs the system's. */
const SEARCH_PROGRAM = /\b(rg|[ef]?grep)\b/;

export function hostGrant(name: string): Grant {
  return { key: JSON.stringify(['host', name]), words: `confined commands reaching ${name}` };
}

/** Returns the question for a command in the mode `confined`, or undefined if it wants no more than the sandbox allows. */
export function sandboxQuestion(
  { outsideSandbox, hosts, inputTo }: NonNullable<PreparedCall['command']>,
  { root, toolbox }: SessionContext,
): Question | undefined {
  if (hosts) {
    const reason = `It may reach ${hosts.join(', ')} from the sandbox, and so send anything there that it can read.`;
    return { reason, allowedBy: 'auto', grants: hosts.map(hostGrant) };
  }
  if (!outsideSandbox) return undefined;
  const folder = toolbox.confinedShellFolder;
  const where = folder === root ? '' : ` in ${folder}`;
  const action = inputTo === undefined ? `It runs a command${where}` : `It types into job ${inputTo}, which runs`;
  // Confined commands can change what the same words would run, so no grant covers them.
  return { reason: `${action} outside the sandbox, with all your rights.`, allowedBy: 'auto', grants: [] };
}

export async function commandQuestion(
  { script, isJob, inputTo, outsideSandbox, hosts }: NonNullable<PreparedCall['command']>,
  context: SessionContext,
  { env, signal, isGranted }: CommandCall,
): Promise<Question> {
  const allowedBy = outsideSandbox || hosts ? 'auto' : 'confined';
  // What typed text does depends on the program that reads it, so no grant can cover it.
  if (inputTo !== undefined)
    return { reason: `It types into job ${inputTo}, which may run that as a command.`, allowedBy, grants: [] };
  if (isJob && SEARCH_PROGRAM.test(script.replace(/["'\\]\n?/g, '')))
    return { reason: 'It starts a job, whose search may show secrets.', allowedBy, grants: [] };
  const { root, allowedFolders, toolbox } = context;
  const folder = throughLinksIfPossible(toolbox.shellFolder);
  const grants =
    commandGrants(script, { root, allowedFolders, folder, namedFolder: toolbox.shellFolder, cdPath: env.CDPATH }) ?? [];
  const granted = grants.flatMap((grant) => (grant.git && isGranted(grant) ? grant.git : []));
  const printed = await printedByAll(granted, (git) => printedFiles(git, { env, signal }));
  const secretFiles = new SecretFiles(root);
  const present = grants.some((grant) => grant.showsRepository) ? await secretsInRepository(context, signal) : [];
  const stored = [...new Set([...present, ...(printed ?? []).filter((path) => secretFiles.has(path))])];
  const outside = (printed ?? []).filter((path) => !isWithin(path, root));
  const secrets = new Set([...grants.flatMap((grant) => grant.secrets), ...stored]);
  const names = (paths: Iterable<string>) => listed([...paths].map((path) => relativeTo(root, path)));
  const shown = stored.map((path) => ({ key: JSON.stringify(['shown', path]), words: `git showing ${names(stored)}` }));
  if (outside.length > 0) shown.push(WHOLE_REPOSITORY);
  const reasons = [
    isJob ? 'It starts a job, which goes on running in the background.' : 'It runs a command.',
    secrets.size > 0 && `It may show the secrets in ${names(secrets)}.`,
    outside.length > 0 && `It shows ${names(outside)}, outside the session's folder.`,
    !printed && 'Git could not name the files that it would show.',
  ];
  return { reason: reasons.filter(Boolean).join(' '), allowedBy, grants: printed ? [...grants, ...shown] : [] };
}

/** The files that any of the commands would print, or undefined if that is not known for one of them. */
async function printedByAll(
  commands: GitCommand[],
  list: (command: GitCommand) => Promise<string[] | undefined>,
): Promise<string[] | undefined> {
  const paths = new Set<string>();
  for (const command of commands) {
    const printed = await list(command);
    if (!printed) return undefined;
    for (const path of printed) paths.add(path);
  }
  return [...paths];
}

/** The files with such names that git tracks, or that `git add` would take. */
async function secretsInRepository({ root, workspace }: SessionContext, signal: AbortSignal): Promise<string[]> {
  const secrets = new SecretFiles(root);
  const { matches } = await workspace.glob({ pattern: '**', path: root, hidden: true, signal });
  const paths = matches.map(({ path }) => join(workspace.root, path));
  return paths.filter((path) => secrets.hasSecretName(path) && statOf(path)?.isFile());
}

/** Returns the question for a file tool's call, or undefined if it runs in every mode. */
export function fileQuestion({ prepared, planned, env, isConfined }: FileCall, root: string): Question | undefined {
  const { name, risk, target } = prepared;
  if (!target) return undefined;
  const { path, isOutside, isSecret } = target;
  const grantOn = (file: string): Grant => ({
    key: JSON.stringify([name, risk, file, isSecret]),
    words: `${name} on ${file}, and no other path`,
  });
  const grants = [grantOn(path)];
  const action = `It ${risk === 'write' ? 'writes' : 'reads'} ${path}`;
  const secrecy = isSecret ? ' It usually holds secrets.' : '';
  if (isOutside) return { reason: `${action}, which counts as outside the session's folder.${secrecy}`, grants };
  const written = asWritten(root, String(prepared.args.path ?? ''));
  if (risk === 'write' && reachesGitData([path, written], root)) {
    return { reason: `${action}, where git keeps data that can make it run commands.`, grants };
  }
  // `write` tells nothing of the old text, where an edit's failure quotes it.
  if (isSecret)
    return {
      reason: `${action}, which usually holds secrets.`,
      grants,
      ...(name === 'write' && { allowedBy: 'auto' }),
    };
  if (risk === 'read') return undefined;

  const autorun = new AutorunFiles(
    root,
    gitEnvironment((variable) => env[variable]),
  );
  const isFolder = statOf(path)?.isDirectory();
  const files = isFolder ? planned.map((file) => resolve(root, file)) : [path];
  const run = files.filter(
    (file) => autorun.has(file) || (written !== path && autorun.has(written + file.slice(path.length))),
  );
  const linked = isConfined ? [] : files.filter((file) => (statOf(file)?.nlink ?? 0) > 1);
  const special = new Set([...run, ...linked]);
  if (special.size === 0) return { reason: `It changes ${path}.`, allowedBy: 'accept-edits', grants: [EDITS] };
  const reasons = [
    run.length > 0 && `It writes ${listed(run)}, which another program may run, or take commands from, without asking.`,
    linked.length > 0 && `Writing ${listed(linked)} also changes its hard links, which may lie anywhere.`,
  ];
  return {
    reason: reasons.filter(Boolean).join(' '),
    allowedBy: 'auto',
    // The user is asked about the rest of a folder's rewrite too, so a grant of its special files must not cover that.
    grants: files.length > special.size ? [] : [...special].map(grantOn),
  };
}

function listed(paths: string[]): string {
  const more = paths.length > MAX_NAMED_FILES ? ` and ${paths.length - MAX_NAMED_FILES} more` : '';
  return paths.slice(0, MAX_NAMED_FILES).join(', ') + more;
}

export function isAllowedIn(mode: PermissionMode, { allowedBy }: Question): boolean {
  return allowedBy !== undefined && PERMISSION_MODES.indexOf(mode) >= PERMISSION_MODES.indexOf(allowedBy);
}

/** Whether a write to any of these absolute paths could reach git's data, or where the root's `.git` link or file leads. */
function reachesGitData(paths: string[], root: string): boolean {
  if (paths.some(isGitData)) return true;
  const { gitFolder, commonFolder } = locateRepository(toBytePath(`${root}/`));
  const folders = [gitFolder, commonFolder].map((folder) => throughLinks(toText(folder)));
  // A rewrite of a whole folder passes over the repositories in it, but the root's may be too incomplete to pass for one.
  const isReached = (folder: string) => paths.some((path) => overlap(path, folder));
  // A worktree may lie inside its bare repository.
  return folders.some((folder) => !hasGitName(folder) && !isWithin(root, folder) && isReached(folder));
}
