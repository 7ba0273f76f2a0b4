import { setTimeout as sleep } from 'node:timers/promises';
import { grep } from '../../../dist/index.js';

/** Both count from when the abort was due, so a busy main thread is charged for delaying it. */
export interface Abort {
  rejectedMs: number;
  idleMs: number;
}

const windowMs = 10;

const [pattern, path, delay] = process.argv.slice(2);
const controller = new AbortController();
const due = performance.now() + Number(delay);
setTimeout(() => controller.abort(), Number(delay));
try {
  await grep({ pattern, path, signal: controller.signal });
  throw new Error(`The search completed although an abort was due after ${delay} ms.`);
} catch (error) {
  if (error !== controller.signal.reason) throw error;
}
const rejectedMs = performance.now() - due;
console.log(JSON.stringify({ rejectedMs, idleMs: (await whenIdle()) - due } satisfies Abort));

/** A promise can reject while the workers carry on. This finds the first window in which all threads rest. */
async function whenIdle(): Promise<number> {
  for (;;) {
    const start = performance.now();
    const before = process.cpuUsage();
    await sleep(windowMs);
    const { user, system } = process.cpuUsage(before);
    if ((user + system) / 1000 < windowMs / 4) return start;
  }
}
