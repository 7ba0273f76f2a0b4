import type { FileReader } from './file-reader.js';
import { withLibc } from './libc.js';
import { LinuxReader } from './linux-reader.js';
import { portableReader } from './portable-reader.js';

let fastest: FileReader | undefined;

export function fastestReader(): FileReader {
  fastest ??= withLibc((libc) => new LinuxReader(libc)) ?? portableReader;
  return fastest;
}
