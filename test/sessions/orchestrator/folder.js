// A data folder with its orchestrator in this process, and real children.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after } from 'node:test';
import { attach } from '../../../dist/sessions/orchestrator/attach.js';
import { binPath } from '../../support/cli.js';
import { startModelServer } from '../../support/model-server.js';
import { isRunning } from '../../support/processes.js';
import { makeTree } from '../../support/tree.js';
import { clientOn } from './client.js';

process.env.UNDERPIN_MODEL = 'none';
process.env.UNDERPIN_CACHE_DIR = makeTree();

export const QUICK_RESTARTS = { restartDelaysMs: Array(2000).fill(0) };

/**
 * A `command` that notes each child's pid. A shell script at `scriptPath('host')` or `scriptPath('agent')` runs first,
 * and may take the child's place.
 */
export function watchedCommand() {
  const notes = makeTree();
  const script =
    'node=$1 bin=$2; shift 2; echo $$ >> "$0/$1.pids"; [ -f "$0/$1.sh" ] && . "$0/$1.sh"; exec "$node" "$bin" "$@"';
  const pids = (child) => numbersIn(join(notes, `${child}.pids`));
  return {
    command: ['sh', '-c', script, notes, process.execPath, binPath],
    scriptPath: (child) => join(notes, `${child}.sh`),
    pids,
    pid: (child) => pids(child).at(-1),
  };
}

export function numbersIn(path) {
  return linesIn(path).map(Number);
}

export function linesIn(path) {
  return existsSync(path) ? readFileSync(path, 'utf8').split('\n').filter(Boolean) : [];
}

export async function openFolder({ dataDir = makeTree(), children = watchedCommand(), timeouts, model } = {}) {
  const warnings = [];
  const attachment = await attach({
    dataDir,
    command: children.command,
    warn: (message) => warnings.push(message),
    timeouts: { ...QUICK_RESTARTS, ...timeouts },
  });
  return {
    ...children,
    dataDir,
    warnings,
    attachment,
    connect: async (handshake = { model }) => clientOn(await attachment.connect(), handshake),
    kill: (child, signal = 'SIGKILL') => process.kill(children.pid(child), signal),
    close: (options) => attachment.close(options),
    /** The host's writes past this size fail, as on a full disk, until the returned function is called. */
    fillDisk(size = 1) {
      const limit = (bytes) => execFileSync('prlimit', [`--pid=${children.pid('host')}`, `--fsize=${bytes}:`]);
      limit(size);
      return () => limit('unlimited');
    },
  };
}

/** A folder and a client for all the tests of a file, with a model that follows this script. */
export async function openScriptedFolder(script, modelFields) {
  const server = await startModelServer(script);
  const model = { id: 'm', baseUrl: server.baseUrl, ...modelFields };
  const folder = await openFolder({ model });
  after(async () => {
    await folder.close();
    await server.close();
    assert.deepEqual([...folder.pids('host'), ...folder.pids('agent')].filter(isRunning), []);
  });
  return { server, model, folder, client: await folder.connect() };
}

/** The checkpoints that are on disk now. */
export function checkpointsIn(dataDir) {
  const folder = join(dataDir, 'checkpoints');
  return readdirSync(folder).flatMap((name) => {
    try {
      return name.endsWith('.json') ? [JSON.parse(readFileSync(join(folder, name), 'utf8'))] : [];
    } catch (error) {
      if (error.code === 'ENOENT') return [];
      throw error;
    }
  });
}

/** A command that notes its run in `runs`, prints `pid N` and waits. */
export function waitingCommand(label = 'ran') {
  return `sh -c 'echo ${label} >> runs; echo $$ >> pids; echo pid $$; exec sleep 120'`;
}

export function pidPrinted({ chunk }) {
  return Number(/pid (\d+)/.exec(chunk)[1]);
}
