import { type ParseArgsConfig, parseArgs } from 'node:util';
import type { Bytes } from '../bytes.js';
import { Unsupported } from './utility.js';

export interface Flags {
  /** In order, each under the first of its spellings. */
  list: { name: string; value: Bytes | undefined }[];
  operands: Bytes[];
  has(name: string): boolean;
  /** The last one given. */
  value(name: string): Bytes | undefined;
}

/**
 * Makes a reader of GNU-style arguments. Each entry of `spellings` is like `n|lines=`: a letter, a long name or both,
 * then `=` if it takes a value, or `=?` if the long form may have one. Any other flag throws `Unsupported`.
 * With `inOrder`, the first operand ends the flags, as for a utility that runs a command.
 */
export function flagReader(spellings: string[], { inOrder = false } = {}): (args: readonly Bytes[]) => Flags {
  const options: NonNullable<ParseArgsConfig['options']> = {};
  const known = new Map<string, { name: string; takes: string }>();
  for (const spelling of spellings) {
    const [names, takes = ''] = spelling.split(/(?==)/);
    const forms = names.split('|');
    for (const form of forms) {
      options[form] = { type: takes === '=' ? 'string' : 'boolean', ...(form.length === 1 && { short: form }) };
      known.set(form.length === 1 ? `-${form}` : `--${form}`, { name: forms[0], takes });
    }
  }
  return (args) => {
    const list: Flags['list'] = [];
    const operands: Bytes[] = [];
    const { tokens } = parseArgs({ args: [...args], options, strict: false, tokens: true });
    for (const token of tokens) {
      if (token.kind === 'positional') {
        operands.push(token.value);
        if (inOrder) return flagsOf(list, args.slice(token.index));
      } else if (token.kind === 'option') {
        const flag = known.get(token.rawName);
        if (!flag || flag.takes === (token.value === undefined ? '=' : '')) throw new Unsupported(token.rawName);
        list.push({ name: flag.name, value: token.value });
      }
    }
    return flagsOf(list, operands);
  };
}

function flagsOf(list: Flags['list'], operands: Bytes[]): Flags {
  return {
    list,
    operands,
    has: (name) => list.some((flag) => flag.name === name),
    value: (name) => list.findLast((flag) => flag.name === name)?.value,
  };
}
