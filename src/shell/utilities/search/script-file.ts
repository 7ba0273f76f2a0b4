import { statSync } from 'node:fs';
import { toFsPath } from '../../../os/byte-path.js';
import type { Bytes } from '../../bytes.js';
import { Inputs } from '../inputs.js';
import { type Call, Unsupported } from '../utility.js';

const MAX_BYTES = 1 << 20;

/** Reads the file of a `-f`. Its content may prove `Unsupported`, so a pipe is left to the real program if there is one. */
export async function readScriptFile(call: Call, name: Bytes): Promise<Bytes> {
  if (!isPlainFile(call, name) && call.hasRealProgram()) throw new Unsupported(`-f ${name}`);
  const input = await new Inputs(call, []).open(name);
  try {
    let text = '';
    for (let chunk = await input.read(); chunk.length > 0; chunk = await input.read()) {
      text += chunk.toString('latin1');
      if (text.length > MAX_BYTES) throw new Unsupported(`-f with more than ${MAX_BYTES >> 20} MiB`);
    }
    return text;
  } finally {
    input.channel.release();
  }
}

function isPlainFile(call: Call, name: Bytes): boolean {
  try {
    return !/^-$|^\/(dev|proc)\//.test(name) && statSync(toFsPath(call.resolve(name))).isFile();
  } catch {
    return false;
  }
}
