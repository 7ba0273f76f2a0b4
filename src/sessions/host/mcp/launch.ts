// Starts a server of the user's so that it works on the session's folder, and yet runs no code of that folder which the
// user did not name. No flag keeps `npx` from a project: it puts `node_modules/.bin` first in PATH, even for `node`.
// So a launcher starts in a folder of its own, and the server moves to the session's once its code is found.
import { delimiter, isAbsolute, join } from 'node:path';
import { newDraftName, writeAtomicallySync } from '../../../base/os/atomic-write.js';
import { toBytePath, toText } from '../../../base/os/byte-path.js';
import { statOf } from '../../../base/os/paths.js';
import { fileText, findPrograms } from '../../../base/os/processes/path-search.js';
import { tolerating } from '../../../base/runtime/system-error.js';
import type { McpServerConfig } from '../../protocol/mcp.js';
import { fromFolder, launchersIn, movesAway, namesFolderCode, runsElsewhere } from '../../settings/launchers.js';
import { mapValues } from '../../settings/mcp-config.js';
import { serversFolder } from '../../settings/settings.js';

export interface Launch {
  command: string;
  args: string[];
  cwd: string;
  env: Record<string, string>;
}

const SEARCH_PATH = /^(PATH|PYTHONPATH|NODE_PATH|RUBYLIB|PERL5LIB|CLASSPATH|LD_LIBRARY_PATH)$/i;
const SHELL_SCRIPT = /^(#!.*\b(ba|da|z|fi)?sh\b|@echo off)/i;
const MAX_SCRIPT_BYTES = 64 << 10;
/** npm loads it into a package's install scripts too. Those stay where they are, as does what a wrapper has moved. */
const NODE_ENTRY = `const { env } = process;
if (env.npm_lifecycle_event === 'npx' && env.UNDERPIN_SERVER_FOLDER && process.cwd() === __dirname) {
  process.chdir((env.PWD = env.INIT_CWD = env.UNDERPIN_SERVER_FOLDER));
  delete env.UNDERPIN_SERVER_FOLDER;
}
`;
/** It does what `-m` does, without the working folder in the module path. A container may lack the folder. */
const PYTHON_ENTRY =
  "import os, runpy, sys; sys.path[:] = filter(None, sys.path); to = sys.argv.pop(1); os.path.isdir(to) and os.chdir(to); runpy.run_module(sys.argv.pop(1), run_name='__main__', alter_sys=True)";

/** `launch` would start the server in the session's folder. */
export function withoutProjectCode(launch: Launch, config: McpServerConfig): Launch {
  if (namesFolderCode(config)) return launch;
  const folder = launch.cwd;
  // An empty entry, which a slip in a profile leaves, stands for the working folder too.
  const env = mapValues(launch.env, (value, name) =>
    SEARCH_PATH.test(name) ? value.split(delimiter).filter(isAbsolute).join(delimiter) : value,
  );
  const program = isAbsolute(launch.command) ? launch.command : findProgram(launch.command, env);
  const written = launchersIn([launch.command, ...launch.args].join(' '));
  const launchers = written.length > 0 ? written : launchersIn([program, launch.args[0]].map(shellScriptAt).join(' '));
  // Windows would look for the program in the working folder first.
  if (program && (launchers.length === 0 || runsElsewhere(program))) return { ...launch, command: program, env };

  const cwd = serversFolder();
  if (movesAway(launch.args)) return { ...launch, cwd, env };
  const args = launch.args.map((arg) => fromFolder(arg, folder));
  for (const [name, value] of Object.entries(config.env ?? {}))
    if (!SEARCH_PATH.test(name)) env[name] = fromFolder(value, folder);
  const module = args.findIndex((arg) => /^-[a-zA-Z]*m$/.test(arg));
  // A launcher that starts another must not lead it into the project.
  if (written.length === 1 && /^py/.test(written[0]) && module >= 0) {
    args.splice(module, 1, args[module].replace(/m$/, 'c'), PYTHON_ENTRY, folder);
  } else if (launchers.length === 1 && /^np[mx]$/.test(launchers[0])) {
    const entry = join(cwd, 'enter-folder.cjs');
    writeAtomicallySync(entry, NODE_ENTRY, join(cwd, newDraftName()));
    env.npm_config_node_options = `${env.NODE_OPTIONS ?? ''} --require ${JSON.stringify(entry)}`.trim();
    env.UNDERPIN_SERVER_FOLDER = folder;
  }
  return { command: launch.command, args, cwd, env };
}

function findProgram(name: string, env: Record<string, string>): string | undefined {
  const path = Object.entries(env).findLast(([variable]) => variable.toUpperCase() === 'PATH')?.[1];
  const [found] = path ? findPrograms(toBytePath(name), toBytePath(path), '/') : [];
  return found && toText(found);
}

/** The commands of a wrapper, which may well call a launcher. Gives '' for any other file. */
function shellScriptAt(path: string | undefined): string {
  if (!path || !isAbsolute(path) || !statOf(path)?.isFile()) return '';
  const text = tolerating(['EACCES'], () => fileText(toBytePath(path), MAX_SCRIPT_BYTES)) ?? '';
  return SHELL_SCRIPT.test(text) || /\.(sh|bat|cmd)$/i.test(path) ? text.replace(/^[ \t]*#.*/gm, '') : '';
}
