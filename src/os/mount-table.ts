// The mounts that this process sees, on Linux. Elsewhere there are none.
import { existsSync, readFileSync } from 'node:fs';
import { toText } from './byte-path.js';

const MOUNT_TABLE = '/proc/self/mountinfo';

export interface Mount {
  /** The same for all mounts of one file system, which `stat` does not show across Btrfs subvolumes. */
  device: string;
  /** The folder of the file system that is shown. */
  root: string;
  point: string;
  type: string;
  source: string;
}

export function readMounts(): Mount[] {
  if (!existsSync(MOUNT_TABLE)) return [];
  const lines = readFileSync(MOUNT_TABLE, 'latin1').split('\n').slice(0, -1);
  return lines.map((line) => {
    const fields = line.split(' ').map(unescaped);
    const [type, source] = fields.slice(fields.indexOf('-') + 1);
    return { device: fields[2], root: fields[3], point: fields[4], type, source };
  });
}

function unescaped(field: string): string {
  return toText(field.replace(/\\([0-7]{3})/g, (_, octal) => String.fromCharCode(Number.parseInt(octal, 8))));
}

/** The mount that holds a real path, which need not exist. A later mount hides an earlier one. */
export function mountOf(path: string): Mount | undefined {
  const above = readMounts().filter(({ point }) => point === '/' || `${path}/`.startsWith(`${point}/`));
  // The table may list the root after the mounts that were moved onto it.
  return above.findLast(({ point }) => point !== '/') ?? above.at(-1);
}

export function mountsInside(folder: string): Mount[] {
  const prefix = folder.replace(/\/?$/, '/');
  return readMounts().filter(({ point }) => point !== folder && point.startsWith(prefix));
}
