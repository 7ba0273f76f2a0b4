import { resolve } from 'node:path';
import { cacheFolder, dataFolder } from '../../base/os/app-folders.js';
import { isWithin, throughLinks } from '../../base/os/paths.js';
import { quoted, UnderpinError } from '../../base/runtime/errors.js';
import { openWorkspace, type Workspace } from '../../engines/workspace/open-workspace.js';
import { describeSlowPaths, type WorkspaceStatus } from '../../engines/workspace/status.js';
import type { ToolResult } from '../../tools/details.js';
import { openToolbox } from '../../tools/open-toolbox.js';
import { hasGitName, isGitData } from '../../tools/paths/git-data.js';
import { listTools } from '../../tools/table.js';
import { failureOf } from '../../tools/text/messages.js';
import type { Toolbox } from '../../tools/toolbox.js';
import type { PreparedCall, Risk, RunOptions } from '../../tools/types.js';

export interface ServingOptions {
  allowed: ReadonlySet<Risk>;
  /** Whether to serve `semantic_search`, and so to build its index. */
  semantic: boolean;
  /** Present if commands are confined. */
  sandbox?: { allowedHosts: string[] };
  warn: (message: string) => void;
}

interface ServedRoot {
  folder: string;
  workspace: Workspace;
  toolbox: Toolbox;
}

/** The tools that have an optional `path`, and so cover the working folder by default. */
const SEARCHES: ReadonlySet<string> = new Set(
  listTools()
    .filter(({ inputSchema: { properties, required } }) => properties?.path && !required?.includes('path'))
    .map(({ name }) => name),
);

/** The tools over some folders, each with its workspace. The first is the working folder of them all, and has the shell. */
export class ServedRoots {
  readonly folders: string[];
  private readonly allowed: ReadonlySet<Risk>;
  private readonly opened: Promise<ServedRoot[]>;
  private readonly calls = new Set<Promise<unknown>>();

  constructor(
    folders: string[],
    { allowed, semantic, sandbox, warn }: ServingOptions,
    replacesShell: Promise<boolean>,
  ) {
    this.folders = folders;
    this.allowed = allowed;
    // Underpin's own folders hold indexes and views of trees that are not served, so they count as outside.
    // That does not hold for one with a root in it, which was named on purpose.
    const excluded = [cacheFolder(), dataFolder()]
      .map((own) => throughLinks(own))
      .filter((own) => !folders.some((folder) => isWithin(folder, own)));
    this.opened = Promise.all(
      folders.map(async (folder) => {
        const workspace = await openWorkspace(folder, { semantic, share: true });
        warnOfSlowPaths(workspace, warn);
        const options = { roots: folders, excluded, workspace, replacesShell: await replacesShell };
        const toolbox = await openToolbox(folders[0], { ...options, ...sandbox, confine: Boolean(sandbox) }).catch(
          async (error) => {
            await workspace.close();
            throw error;
          },
        );
        return { folder, workspace, toolbox };
      }),
    );
    // A failure to open is reported by each call.
    this.opened.catch(() => {});
  }

  async run(name: string, args: Record<string, unknown>, options: RunOptions): Promise<ToolResult> {
    const call = this.prepare(name, args).then((prepared) => this.runPrepared(prepared, options), failureOf);
    this.calls.add(call);
    return call.finally(() => this.calls.delete(call));
  }

  async hasUsedShell(): Promise<boolean> {
    const [first] = await this.opened.catch(() => []);
    return first?.toolbox.hasUsedShell ?? false;
  }

  /** Waits for the calls under way, which the caller may abort, and then closes each root. */
  async close(): Promise<void> {
    await Promise.allSettled(this.calls);
    for (const { toolbox, workspace } of await this.opened.catch(() => [])) {
      await Promise.all([toolbox.close(), workspace.close()]);
    }
  }

  /** Runs a call. The result of a search that had no `path` names the roots that it left out. */
  private async runPrepared(call: PreparedCall, options: RunOptions): Promise<ToolResult> {
    const result = await call.run(options);
    if (this.folders.length === 1 || call.args.path || result.isError || !SEARCHES.has(call.name)) return result;
    const others = this.folders.slice(1).join(', ');
    return { ...result, text: `${result.text}\n[Only the first root was searched. Give as path: ${others}]` };
  }

  /** Prepares a call in the innermost root that holds its path, so that the index of that root serves it. */
  private async prepare(name: string, args: Record<string, unknown>): Promise<PreparedCall> {
    const roots = await this.opened;
    const call = await roots[0].toolbox.prepare(name, args);
    if (!call.target || call.target.isOutside) return call;
    const { path } = call.target;
    if (call.risk === 'write') this.checkWrite(path, String(call.args.path ?? '.'));
    const holders = roots.filter(({ folder }) => isWithin(path, folder));
    const [holder = roots[0]] = holders.sort((a, b) => b.folder.length - a.folder.length);
    return holder === roots[0] ? call : holder.toolbox.prepare(name, args);
  }

  /** Refuses a write to git's data. The path as given counts too, since `.git/hooks` may be a link to an ordinary folder. */
  private checkWrite(path: string, given: string): void {
    if (this.allowed.has('execute') || !(isGitData(path) || hasGitName(resolve(this.folders[0], given)))) return;
    const reason = "is git's own data, where a write can make git run commands";
    throw new UnderpinError(
      'UNWRITABLE',
      `${quoted(given)} ${reason}. The user can add --allow execute to the server.`,
    );
  }
}

/** Tells once of each thing that slows a workspace's queries, since a client has no place to show its status. */
function warnOfSlowPaths(workspace: Workspace, warn: ServingOptions['warn']): void {
  const told = new Set<string>();
  const tell = (status: WorkspaceStatus): void => {
    const isUnindexed = status.state === 'error' || (status.state === 'degraded' && !status.sweeping);
    for (const sentence of isUnindexed && status.message ? [status.message] : describeSlowPaths(status)) {
      if (!told.has(sentence)) warn(`In ${quoted(workspace.root)}: ${sentence}`);
      told.add(sentence);
    }
  };
  tell(workspace.on('status', tell).status);
}
