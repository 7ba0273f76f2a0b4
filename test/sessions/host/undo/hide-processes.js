// Loaded into a host. To it, every process that the test has not started looks like another user's, the test's own too.
// Otherwise an editor, or another test that writes at the right moment, would make an undo ask.
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { listProcesses } from '../../../support/processes.js';

function isStartedByTest(pid) {
  const [entry] = listProcesses([pid]);
  return entry !== undefined && (entry.parent === process.ppid || isStartedByTest(entry.parent));
}

for (const name of ['readFileSync', 'readlinkSync']) {
  const real = fs[name];
  fs[name] = (path, ...rest) => {
    const [, pid] = /^\/proc\/(\d+)\/(io|exe)$/.exec(typeof path === 'string' ? path : '') ?? [];
    if (pid && !isStartedByTest(pid)) throw Object.assign(new Error(`${path} is hidden`), { code: 'EACCES' });
    return real(path, ...rest);
  };
}
syncBuiltinESMExports();
