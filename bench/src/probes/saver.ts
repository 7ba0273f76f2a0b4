// Stands in for a person's editor or script. It saves the file in SAVED at each SIGUSR2.
// With the argument `draws` it writes to its output all the time, and with `logs` to the file in LOG too.
import { randomBytes } from 'node:crypto';
import { openSync, writeFileSync, writeSync } from 'node:fs';

const DRAWING_MS = 30;
const LOGGING_MS = 200;

const { SAVED = '', LOG = '' } = process.env;
const log = process.argv.includes('logs') ? openSync(LOG, 'a') : undefined;
const logLine = () => log !== undefined && writeSync(log, `${new Date().toISOString()} ${'.'.repeat(80)}\n`);

setInterval(logLine, LOGGING_MS);
if (process.argv.includes('draws')) setInterval(() => writeSync(1, ' '.repeat(3000)), DRAWING_MS);
process.on('SIGUSR2', () => {
  writeFileSync(SAVED, randomBytes(1000).toString('hex'));
  logLine();
});
