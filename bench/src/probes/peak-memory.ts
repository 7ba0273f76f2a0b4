// Preloaded into a measured process. `getrusage` will not do: its peak starts at that of the parent.
import { readFileSync, writeSync } from 'node:fs';
import { isMainThread } from 'node:worker_threads';

if (isMainThread) {
  process.on('exit', () => writeSync(2, `\n${/^VmHWM:.*$/m.exec(readFileSync('/proc/self/status', 'utf8'))?.[0]}\n`));
}
