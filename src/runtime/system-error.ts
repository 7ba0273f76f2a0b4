import { getSystemErrorMap } from 'node:util';

/** `permission denied` for `EACCES`. */
export function describeSystemError(code: string): string {
  return [...getSystemErrorMap().values()].find(([name]) => name === code)?.[1] ?? code;
}
