/** False if the process is gone or is another user's. A negative pid is a group. */
export function trySignal(pid: number, signal: number): boolean {
  try {
    return process.kill(pid, signal);
  } catch {
    return false;
  }
}
