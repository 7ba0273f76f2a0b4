import { probePath, timeOutputLines } from '../measure/program.js';
import { median } from '../measure/statistics.js';
import { repeat } from '../measure/timing.js';
import { milliseconds, table } from '../report/markdown.js';
import type { Section } from '../section.js';

const processesPerRound = 4;

export const importTime: Section = async ({ rounds }) => {
  // Not `runProbe`: its preload would load built-in modules on the package's behalf.
  const program = { command: process.execPath, args: [probePath('import-time')] };
  const times = await repeat(rounds * processesPerRound, async () => Number((await timeOutputLines(program)).value[0]));
  const typical = median(times);
  const row = [`${times.length} fresh processes`, milliseconds(typical), milliseconds(Math.max(...times))];
  return {
    title: 'Importing the package',
    body: table(['sample', 'median', 'slowest'], [row]),
    targets: [{ goal: 'Import: under 60 ms', measured: milliseconds(typical), met: typical < 60 }],
    mismatches: [],
  };
};
