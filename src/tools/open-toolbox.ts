// `openToolbox`, the way into the tools for Pi, MCP, the host and other programs. It checks the options of a `Toolbox`.

import { isWithin, realPathOf } from '../base/os/paths.js';
import { PROCESSES_FOLDER } from '../base/os/sandbox-layout.js';
import {
  callback,
  checkArgument,
  checkOptions,
  filePath,
  flag,
  type Rule,
  required,
  variables,
} from '../base/runtime/arguments.js';
import { resolveFolder } from '../engines/files/search-root.js';
import { workspaceRule } from '../engines/files/tree-index.js';
import { openWorkspace, type Workspace } from '../engines/workspace/open-workspace.js';
import { checkCustomTools } from './custom-tools.js';
import { isHostName } from './sandbox/host-names.js';
import { Toolbox } from './toolbox.js';
import type { CustomTool, ToolboxOptions } from './types.js';

export interface OpenToolboxOptions
  extends Omit<ToolboxOptions, 'cwd' | 'roots' | 'workspace' | 'ownsWorkspace' | 'customTools'> {
  /** File tools refuse a path outside these folders. `'anywhere'` sets no limit. Default: the working folder. */
  roots?: string[] | 'anywhere';
  /** The index to search, which the caller closes. Default: a new one, which the toolbox closes. */
  workspace?: Workspace;
  /** The caller's own tools, which are listed after Underpin's. */
  tools?: CustomTool[];
}

const paths: Rule = {
  expected: 'a list of paths',
  accepts: (value) => Array.isArray(value) && value.every(filePath.accepts),
};
const OPTION_RULES: Record<string, Rule> = {
  roots: {
    expected: 'a list of paths, or "anywhere"',
    accepts: (value) => value === 'anywhere' || paths.accepts(value),
  },
  workspace: workspaceRule,
  tools: { expected: 'a list of tools', accepts: Array.isArray },
  excluded: paths,
  guardSecrets: flag,
  overflowDir: filePath,
  keepOverflow: flag,
  shellEnv: variables,
  wrapCommand: callback,
  replacesShell: flag,
  shellInChild: flag,
  confine: flag,
  allowedHosts: {
    expected: 'a list of names such as example.com or *.example.com',
    accepts: (value) => Array.isArray(value) && value.every((name) => typeof name === 'string' && isHostName(name)),
  },
  canAskUser: flag,
  projectRoot: filePath,
};

/** Opens the agent tools on a working folder, where relative paths and the shell start. */
export async function openToolbox(folder: string, options?: OpenToolboxOptions | null): Promise<Toolbox> {
  checkArgument('folder', folder, required(filePath));
  checkOptions(options ?? {}, OPTION_RULES);
  const { roots, workspace: given, tools, excluded, ...settings } = options ?? {};
  const customTools = checkCustomTools(tools ?? []);
  resolveFolder(folder);
  const hidden = settings.confine ? await hiddenInSandbox(Array.isArray(roots) ? roots : [folder]) : [];
  const workspace = given ?? (await openWorkspace(folder, { semantic: true }));
  try {
    return new Toolbox({
      ...settings,
      cwd: folder,
      roots: roots === 'anywhere' ? undefined : (roots ?? [folder]),
      excluded: [...(excluded ?? []), ...hidden],
      workspace,
      ownsWorkspace: !given,
      customTools,
    });
  } catch (error) {
    if (!given) await workspace.close();
    throw error;
  }
}

/** What a sandbox on these folders hides, for file tools to keep out of. It rejects if none can start. */
async function hiddenInSandbox(folders: string[]): Promise<string[]> {
  const { checkSandbox, hiddenFrom } = await import('./sandbox/layout.js');
  const roots = folders.map(realPathOf);
  await checkSandbox(roots);
  return [...hiddenFrom(roots), PROCESSES_FOLDER].filter((path) => !roots.some((root) => isWithin(root, path)));
}
