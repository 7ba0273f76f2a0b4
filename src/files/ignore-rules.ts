// The rules of one ignore file, filed by what they demand of a name, so that most names meet none of them.
import type { BytePath } from '../os/byte-path.js';
import type { GlobSyntax } from '../regex/glob.js';
import { MAX_GLOB_LENGTH } from '../regex/limits.js';
import { GlobRule, lowerAscii } from './glob-rule.js';

export interface IgnoreRule {
  order: number;
  negated: boolean;
  folderOnly: boolean;
  /** It is matched against the path from its file's folder, not against the name. */
  anchored: boolean;
  glob: GlobRule;
}

/** The lines of an ignore file that are rules, as git reads them. */
export function ruleLines(content: BytePath): BytePath[] {
  return content
    .replace(/^\xef\xbb\xbf/, '')
    .split('\n')
    .map((line) => trimSpaces(line.endsWith('\r') ? line.slice(0, -1) : line))
    .filter((line) => line !== '' && line[0] !== '#' && line.length <= MAX_GLOB_LENGTH);
}

function trimSpaces(line: string): string {
  let end = line.length;
  while (line[end - 1] === ' ') end--;
  let backslashes = 0;
  while (line[end - 1 - backslashes] === '\\') backslashes++;
  return line.slice(0, end + (backslashes % 2));
}

export class IgnoreRules {
  private readonly ignoreCase: boolean;
  private readonly byName = new Map<BytePath, IgnoreRule[]>();
  private readonly byFirstByte: (IgnoreRule[] | undefined)[] = new Array(256);
  private readonly byLastByte: (IgnoreRule[] | undefined)[] = new Array(256);
  private readonly others: IgnoreRule[] = [];

  constructor(lines: readonly BytePath[], syntax: GlobSyntax) {
    this.ignoreCase = syntax.ignoreCase ?? false;
    lines.forEach((line, order) => {
      const negated = line.startsWith('!');
      const folderOnly = line.endsWith('/');
      const body = line.slice(Number(negated), folderOnly ? -1 : undefined);
      const glob = new GlobRule(body.replace(/^\//, ''), syntax);
      if (body !== '') this.file({ order, negated, folderOnly, anchored: body.includes('/'), glob });
    });
  }

  /** The last rule that matches. `folder` is relative to the rules' own folder: empty, or ending with `/`. */
  match(folder: BytePath, name: BytePath, isFolder: boolean): IgnoreRule | undefined {
    const inFolder = this.ignoreCase ? lowerAscii(folder) : folder;
    const named = this.ignoreCase ? lowerAscii(name) : name;
    let best = lastMatch(this.byName.get(named), inFolder, named, isFolder, undefined);
    best = lastMatch(this.byFirstByte[named.charCodeAt(0)], inFolder, named, isFolder, best);
    best = lastMatch(this.byLastByte[named.charCodeAt(named.length - 1)], inFolder, named, isFolder, best);
    return lastMatch(this.others, inFolder, named, isFolder, best);
  }

  private file(rule: IgnoreRule): void {
    const { prefix, suffix, isLiteral } = rule.glob;
    if (isLiteral) {
      const name = prefix.slice(prefix.lastIndexOf('/') + 1);
      if (!this.byName.get(name)?.push(rule)) this.byName.set(name, [rule]);
    } else if (prefix !== '' && !rule.anchored) {
      addTo(this.byFirstByte, prefix.charCodeAt(0), rule);
    } else if (suffix !== '') {
      addTo(this.byLastByte, suffix.charCodeAt(suffix.length - 1), rule);
    } else {
      this.others.push(rule);
    }
  }
}

function addTo(table: (IgnoreRule[] | undefined)[], byte: number, rule: IgnoreRule): void {
  table[byte] ??= [];
  table[byte].push(rule);
}

function lastMatch(
  rules: IgnoreRule[] | undefined,
  folder: BytePath,
  name: BytePath,
  isFolder: boolean,
  best: IgnoreRule | undefined,
): IgnoreRule | undefined {
  if (!rules) return best;
  for (let index = rules.length - 1; index >= 0 && (!best || rules[index].order > best.order); index--) {
    const rule = rules[index];
    if (rule.folderOnly && !isFolder) continue;
    if (!rule.anchored) {
      if (rule.glob.test(name)) return rule;
    } else if (mayLieIn(rule.glob.prefix, folder) && rule.glob.test(folder + name)) {
      return rule;
    }
  }
  return best;
}

/** Spares building the path for the many rules that are about another folder. */
function mayLieIn(prefix: BytePath, folder: BytePath): boolean {
  return prefix === '' || folder === '' || prefix.charCodeAt(0) === folder.charCodeAt(0);
}
