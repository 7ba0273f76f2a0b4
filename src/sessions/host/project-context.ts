// Reads what the model is told of its surroundings: the project's instruction files, the date, the platform and the branch.
import { machine } from 'node:os';
import { basename, dirname, join, relative, resolve, sep } from 'node:path';
import { toBytePath, toText } from '../../base/os/byte-path.js';
import { isWithin, statOf, throughLinksIfPossible, withSlashes } from '../../base/os/paths.js';
import { operatingSystem } from '../../base/os/platform.js';
import { isRecord } from '../../base/runtime/arguments.js';
import { locateRepository } from '../../engines/files/git-config.js';
import { readHead } from '../../engines/files/git-head.js';
import { readSmallFile } from '../../engines/files/small-file.js';
import { decodeText } from '../../tools/files/encoding.js';
import { AllowedFolders } from '../../tools/paths/allowed-folders.js';
import { SecretFiles } from '../../tools/paths/secret-files.js';
import type { Environment, InstructionFile, ToolResult } from '../protocol/records.js';

/** A folder's instructions are in the first of these that has any text. */
const NAMES = ['AGENTS', 'Agents', 'agents', 'CLAUDE', 'Claude', 'claude'].flatMap((name) => [
  `${name}.md`,
  `${name}.MD`,
]);
const MAX_CHARS = 1 << 20;
/** A deeper folder's file goes with a tool's result, so it gets about as much room as one. */
const MAX_DEEPER_CHARS = 32_000;
/** How many of a call's paths are looked at, and how many files one result carries. */
const MAX_PATHS = 64;
const MAX_DEEPER_FILES = 16;
/** A command's word, well enough to find the folders that it names. */
const WORD = /"([^"]+)"|'([^']+)'|[^\s"';&|<>()=]+/g;
/** What lies in these folders was written for another project. */
const FOREIGN = new Set(['node_modules', 'site-packages', '.git']);

/** A session's folder and the repository around it, as they are now. Make a new one for each request. */
export class ProjectContext {
  private readonly root: string;
  private readonly excluded: string[];

  /** `excluded` are the folders that no tool may read unasked. */
  constructor(root: string, excluded: string[]) {
    this.root = throughLinksIfPossible(root);
    this.excluded = excluded;
  }

  environment(now = new Date()): Environment {
    const date = new Date(now.getTime() - now.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
    return { date, platform: `${operatingSystem()} (${machine()})`, branch: this.branch() };
  }

  /** The instructions from the repository's root down to the session's. Each file is named, unless the root's is the only one. */
  instructions(): string | undefined {
    const top = this.repositoryRoot() ?? this.root;
    const files = [top, ...foldersBelow(top, this.root)].flatMap((folder) => this.fileIn(folder, MAX_CHARS) ?? []);
    if (files.length === 0) return undefined;
    if (files.length === 1 && files[0].path === 'AGENTS.md') return files[0].text;
    return files.map(({ path, text }) => `From ${path}:\n\n${text.trim()}`).join('\n\n');
  }

  /** Adds to a call's result the instructions of the folders that it touched below the root, outermost first. */
  withInstructions(result: ToolResult, args: unknown): ToolResult & { instructions?: InstructionFile[] } {
    const folders = new Set<string>();
    for (const path of pathsOf(args, result.details)) {
      const target = throughLinksIfPossible(resolve(this.root, path));
      if (!isWithin(target, this.root)) continue;
      for (const folder of foldersBelow(this.root, target)) {
        if (FOREIGN.has(basename(folder)) || !statOf(folder)?.isDirectory()) break;
        folders.add(folder);
      }
    }
    const files = [...folders].flatMap((folder) => this.fileIn(folder, MAX_DEEPER_CHARS) ?? []);
    return files.length > 0 ? { ...result, instructions: files.slice(0, MAX_DEEPER_FILES) } : result;
  }

  private repositoryRoot(): string | undefined {
    for (let folder = this.root; ; folder = dirname(folder)) {
      const owner = statOf(join(folder, '.git'))?.uid;
      // Anyone could make a shared folder above the root, such as /tmp, look like its repository.
      const isOwn = folder === this.root || owner === statOf(this.root)?.uid || owner === process.getuid?.();
      if (owner !== undefined) return isOwn ? folder : undefined;
      if (folder === dirname(folder)) return undefined;
    }
  }

  private branch(): string | undefined {
    const top = this.repositoryRoot();
    if (!top) return undefined;
    const { gitFolder } = locateRepository(toBytePath(withSlashes(join(top, sep))));
    const head = toText(readHead(gitFolder) ?? '');
    if (/^[0-9a-f]{40,64}$/.test(head)) return '(detached HEAD)';
    return /^ref: refs\/heads\/([^\s.]\S{0,254})$/.exec(head)?.[1];
  }

  private fileIn(folder: string, maxChars: number): InstructionFile | undefined {
    for (const name of NAMES) {
      const path = join(folder, name);
      if (!statOf(path)) continue;
      const real = throughLinksIfPossible(path);
      const bytes = this.mayRead(real, folder) && readSmallFile(toBytePath(real), () => {}, false);
      const text = bytes ? decodeText(Buffer.from(bytes, 'latin1')) : '';
      if (text.trim() === '') continue;
      const rest = text.length > maxChars ? `\n[… ${text.length - maxChars} more characters are in the file]` : '';
      const loss = text.includes('\ufffd') ? '\n[The file is not UTF-8, so some characters are lost here]' : '';
      return { path: withSlashes(relative(this.root, path)), text: text.slice(0, maxChars) + rest + loss };
    }
    return undefined;
  }

  /** A link must not bring the model a secret, or a file from outside its folder that is not the repository's instructions. */
  private mayRead(real: string, folder: string): boolean {
    const top = this.repositoryRoot() ?? this.root;
    const allowed = NAMES.includes(basename(real)) ? [top] : [this.root, folder];
    if (!new AllowedFolders(allowed, this.excluded.map(throughLinksIfPossible)).admits(real)) return false;
    return !new SecretFiles(isWithin(real, this.root) ? this.root : top).has(real);
  }
}

/** Each path on the way from a folder, which is left out, down to a path in it. */
function foldersBelow(top: string, path: string): string[] {
  const names = relative(top, path).split(sep).filter(Boolean);
  let folder = top;
  return names.slice(0, 256).map((name) => {
    folder = join(folder, name);
    return folder;
  });
}

/** The paths that a call names: its `path`, the files that it changed, and for a command its folder and its words. */
function pathsOf(args: unknown, details: unknown): string[] {
  const fieldsOf = (value: unknown): Record<string, unknown> => (isRecord(value) ? value : {});
  const { path, command } = fieldsOf(args);
  const { path: found, changes, workingDir } = fieldsOf(details);
  const paths = [
    found,
    path,
    workingDir,
    Array.isArray(changes) ? changes.map((one) => fieldsOf(one).path) : [],
  ].flat();
  if (typeof command === 'string' && typeof workingDir === 'string') {
    for (const [word, double, single] of command.slice(0, 4096).matchAll(WORD)) {
      paths.push(resolve(workingDir, double ?? single ?? word));
    }
  }
  const usable = paths.filter((one): one is string => typeof one === 'string' && !one.includes('\0'));
  return [...new Set(usable)].slice(0, MAX_PATHS);
}
