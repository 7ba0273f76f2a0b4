import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

export const binPath = fileURLToPath(new URL('../../bin/underpin.js', import.meta.url));

/** Without `input`, standard input is the null device. Output comes as one character for each byte. */
export function runProgram(program, args, { cwd, input, env, encoding = 'latin1' } = {}) {
  const { status, stdout, stderr } = spawnSync(program, args, {
    cwd,
    input: input === undefined ? undefined : Buffer.from(input),
    stdio: [input === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe'],
    env: { ...process.env, ...env },
    encoding,
    maxBuffer: 1 << 28,
    timeout: 60_000,
  });
  return { status, stdout, stderr };
}

export function underpin(args, options) {
  return runProgram(process.execPath, [binPath, ...args], { encoding: 'utf8', ...options });
}
