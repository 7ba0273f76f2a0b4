import type { FileReader } from './file-reader.js';
import { LinuxReader } from './linux-reader.js';
import { portableReader } from './portable-reader.js';

let fastest: FileReader | undefined;

export function fastestReader(): FileReader {
  fastest ??= nativeReader() ?? portableReader;
  return fastest;
}

function nativeReader(): FileReader | undefined {
  const supported = process.platform === 'linux' && (process.arch === 'x64' || process.arch === 'arm64');
  if (!supported || process.env.UNDERPIN_NATIVE === '0') return undefined;
  try {
    return new LinuxReader();
  } catch {
    return undefined;
  }
}
