// Reads a whole file, or standard input, for the commands that work on text.
import { createReadStream, readFileSync, statSync } from 'node:fs';
import type { Readable } from 'node:stream';
import { quoted, systemErrorCode, UnderpinError } from '../../base/runtime/errors.js';
import { unreadablePath } from '../../engines/files/search-root.js';
import { utf16Encoding } from '../../engines/search/byte-feeder.js';

export const STANDARD_INPUT = '-';
const MAX_INPUT_BYTES = 256 << 20;

export async function readText(path: string): Promise<string> {
  try {
    if (path === STANDARD_INPUT) return await readStream(path, process.stdin);
    const stats = statSync(path);
    if (stats.isDirectory()) throw new UnderpinError('INVALID_ARGUMENT', `${quoted(path)} is a folder, not a file`);
    if (!stats.isFile()) return await readStream(path, createReadStream(path));
    checkSize(path, stats.size);
    return decode(readFileSync(path));
  } catch (error) {
    throw unreadablePath(path, systemErrorCode(error));
  }
}

/** Reads a pipe or a device, which has no size to check beforehand. */
async function readStream(path: string, stream: Readable): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream) {
    size += chunk.length;
    checkSize(path, size);
    chunks.push(chunk);
  }
  return decode(Buffer.concat(chunks));
}

/** Decodes UTF-8, or UTF-16 with a BOM, as PowerShell's `>` writes it. The BOM is dropped. */
function decode(bytes: Buffer): string {
  return new TextDecoder(utf16Encoding(bytes[0], bytes[1])).decode(bytes);
}

function checkSize(path: string, size: number): void {
  if (size <= MAX_INPUT_BYTES) return;
  const name = path === STANDARD_INPUT ? 'Standard input' : quoted(path);
  throw new UnderpinError('LIMIT_EXCEEDED', `${name} is larger than ${MAX_INPUT_BYTES >> 20} MiB`);
}
