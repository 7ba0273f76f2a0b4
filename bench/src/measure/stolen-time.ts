// A busy host delays a virtual machine's threads as they wake, which weighs most on calls of a few milliseconds.
import { readFileSync } from 'node:fs';

/** Starts counting. The function gives the share of the processor time wanted since then that the host withheld. */
export function watchStolenTime(): () => number {
  const before = processorTicks();
  return () => {
    const { wanted, stolen } = processorTicks();
    return (stolen - before.stolen) / (wanted - before.wanted);
  };
}

function processorTicks(): { wanted: number; stolen: number } {
  const ticks = readFileSync('/proc/stat', 'utf8').split(/\s+/, 9).slice(1).map(Number);
  const [user, nice, system, , , interrupts, softInterrupts, stolen] = ticks;
  return { wanted: user + nice + system + interrupts + softInterrupts + stolen, stolen };
}
