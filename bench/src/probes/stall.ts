// The longest gap between the ticks of a 1 ms timer during a process's first search, which also starts the workers.
import { grep } from '../../../dist/index.js';

export interface Stall {
  longestMs: number;
  searchMs: number;
}

const [pattern, path] = process.argv.slice(2);
const start = performance.now();
let lastTick = start;
let longestMs = 0;

function tick(): void {
  const now = performance.now();
  longestMs = Math.max(longestMs, now - lastTick);
  lastTick = now;
}

const timer = setInterval(tick, 1);
await grep({ pattern, path });
// Putting the result together comes after the last tick.
tick();
clearInterval(timer);
console.log(JSON.stringify({ longestMs, searchMs: lastTick - start } satisfies Stall));
