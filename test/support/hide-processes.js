// An editor, a log, or another test that writes at the right moment makes an undo ask. This keeps them out of a test.
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { listProcesses } from './processes.js';

/** From now on a process looks like another user's, unless it is this one or was started by `ancestor`. */
export function hideProcesses(ancestor = process.pid) {
  function isBelow(pid) {
    const [entry] = listProcesses([pid]);
    return entry !== undefined && (entry.parent === ancestor || isBelow(entry.parent));
  }
  for (const name of ['readFileSync', 'readlinkSync']) {
    const real = fs[name];
    fs[name] = (path, ...rest) => {
      const [, pid] = /^\/proc\/(\d+)\/(io|exe)$/.exec(typeof path === 'string' ? path : '') ?? [];
      if (!pid || Number(pid) === process.pid || isBelow(pid)) return real(path, ...rest);
      throw Object.assign(new Error(`${path} is hidden`), { code: 'EACCES' });
    };
  }
  syncBuiltinESMExports();
}

const source = `(await import(${JSON.stringify(import.meta.url)})).hideProcesses(process.ppid)`;
/** Flags for a host that sees only what the test has started, and not the test itself. */
export const UNDISTURBED = ['--import', `data:text/javascript,${encodeURIComponent(source)}`];
