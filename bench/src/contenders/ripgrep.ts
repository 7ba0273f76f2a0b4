import { timeOutputLines } from '../measure/program.js';
import type { Contender, Line } from './contender.js';

/** The same files as the libraries take by default. */
const sameFiles = ['--hidden', '--glob', '!.git'];

export function load(command: string): Contender {
  return {
    async grep(pattern, cwd) {
      const args = [...sameFiles, '--line-number', '--null', '--regexp', pattern];
      const { ms, value } = await timeOutputLines({ command, args, cwd });
      return { ms, value: value.map(parseLine) };
    },
    listFiles: (cwd) => timeOutputLines({ command, args: ['--files', ...sameFiles], cwd }),
  };
}

function parseLine(output: string): Line {
  const fields = /^(.*?)\0(\d+):(.*?)\r?$/s.exec(output);
  if (!fields) throw new Error(`ripgrep printed something other than a match: ${output}`);
  return { path: fields[1], lineNumber: Number(fields[2]), line: fields[3] };
}
