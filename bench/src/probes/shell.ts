// Times commands in each shell, from a process that holds 1 GB.
// Arguments: the peers' node_modules, a folder, the number of calls, then the commands.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Shell } from '../../../dist/index.js';
import { loadPiNatives } from '../contenders/pi-natives.js';
import { race, type Timed, timed } from '../measure/timing.js';

export interface ShellTimes {
  /** Underpin, pi-natives, and `child_process`. */
  ms: number[];
  /** Underpin's first call. */
  firstMs: number;
  /** By bash's own clock, without its start. */
  insideBashMs: number;
  agrees: boolean;
}

const HELD_BYTES = 1 << 30;

const [nodeModules, cwd, calls, ...commands] = process.argv.slice(2);
const held = Buffer.alloc(HELD_BYTES, 1);

type Runner = (command: string, onText: (text: string) => void) => Promise<unknown>;

function inSession(shell: Shell): Runner {
  return (command, onText) => shell.run({ command, cwd }, (_, text) => onText(text));
}

/** A program that is named by its path is started directly, and anything else by bash. */
const spawned: Runner = (command, onText) => {
  const [program, ...args] = command.startsWith('/') ? command.split(' ') : ['bash', '-c', command];
  const child = spawn(program, args, { cwd, stdio: ['ignore', 'pipe', 'pipe'] });
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding('utf8').on('data', onText);
  return once(child, 'close');
};

function timeOutput(run: Runner, command: string): Promise<Timed<string>> {
  return timed(async () => {
    let output = '';
    await run(command, (text) => {
      output += text;
    });
    return output;
  });
}

const ours = new Shell({ fallback: false });
const runners = [
  inSession(ours),
  inSession(new (loadPiNatives<{ Shell: typeof Shell }>(nodeModules).Shell)()),
  spawned,
];
await ours.run({ command: ':' });
const results: ShellTimes[] = [];
for (const command of commands) {
  const firstMs = (await timeOutput(runners[0], command)).ms;
  const insideBash = async (): Promise<Timed<string>> => {
    const { value } = await timeOutput(spawned, `TIMEFORMAT=%R; time { ${command}; } > /dev/null`);
    return { ms: Number(value) * 1000, value };
  };
  // A fork leaves this process's memory to be faulted in again, so the shells inside it do not take turns with forks.
  const [own, peer, child] = runners.map((run) => () => timeOutput(run, command));
  const outputs = new Set<string>();
  const note = ([output]: string[]): unknown => outputs.add(output);
  const inProcess = await race(Number(calls), [own, peer], note);
  const [spawnedMs, insideBashMs] = await race(Number(calls), [child, insideBash], note);
  results.push({ ms: [...inProcess, spawnedMs], firstMs, insideBashMs, agrees: outputs.size === 1 });
}
await ours.close();
// pi-natives' threads would keep the process alive.
process.stdout.write(JSON.stringify({ results, held: held.length }), () => process.exit());
