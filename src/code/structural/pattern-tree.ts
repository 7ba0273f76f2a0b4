// A pattern's syntax tree as plain data, and what can be told from it without a search.
import type { SgNode } from '@ast-grep/napi';
import { refusal } from '../syntax/source-limits.js';

/** The addon matches by recursion. */
const MAX_DEPTH = 250;

export interface Variable {
  /** Absent for `$_` and `$$$`, which capture nothing. */
  name?: string;
  /** `$A` takes one named node, `$$A` also takes punctuation, and `$$$A` takes any number of nodes. */
  takes: 'named' | 'any' | 'many';
}

export interface PatternNode {
  kind: string;
  text: string;
  /** Indexes into the text that was parsed. */
  start: number;
  end: number;
  isNamed: boolean;
  variable?: Variable;
  /** Without the tokens that the parser made up, whose kinds are in `missing`. */
  children: PatternNode[];
  missing: string[];
}

/** Spells the variables in a way that the grammar takes for names. The length stays the same. */
export function withSigil(pattern: string, sigil: string): string {
  return pattern.replace(/\$+(?=[A-Z_])|\${3}/g, (dollars) => sigil.repeat(dollars.length));
}

export function readTree(node: SgNode, source: string, sigil: string, depth = 0): PatternNode {
  if (depth > MAX_DEPTH) throw refusal('The pattern', `is nested more than ${MAX_DEPTH} levels deep`);
  const { start, end } = node.range();
  const text = source.slice(start.index, end.index);
  const variable = variableIn(text, sigil);
  const all = variable ? [] : node.children().map((child) => readTree(child, source, sigil, depth + 1));
  return {
    kind: node.kind() as string,
    text,
    start: start.index,
    end: end.index,
    isNamed: node.isNamed(),
    variable,
    children: all.filter((child) => child.text !== ''),
    missing: all.filter((child) => child.text === '').map((child) => child.kind),
  };
}

function variableIn(text: string, sigil: string): Variable | undefined {
  let sigils = 0;
  while (sigils < 3 && text[sigils] === sigil) sigils++;
  const name = text.slice(sigils);
  if (sigils === 0 || !(sigils === 3 ? /^[A-Z_\d]*$/ : /^[A-Z_][A-Z_\d]*$/).test(name)) return undefined;
  return { name: /^[^_]/.test(name) ? name : undefined, takes: (['named', 'any', 'many'] as const)[sigils - 1] };
}

/** In source order, outer nodes first. */
export function nodesOf(tree: PatternNode): PatternNode[] {
  return [tree, ...tree.children.flatMap(nodesOf)];
}

/**
 * Texts that every match contains, longest first, unless the strictness disregards text.
 * Only named leaves count: the matcher compares keywords and punctuation by kind, or skips them, as it may comments.
 */
export function literalWords(tree: PatternNode): string[] {
  const wordsIn = ({ kind, text, isNamed, variable, children }: PatternNode): string[] => {
    if (variable || kind.includes('comment')) return [];
    if (children.length > 0) return children.flatMap(wordsIn);
    // In a file, U+FFFD may stand for other bytes.
    return isNamed && kind !== 'ERROR' && !/[\ufffd\p{Cs}]/u.test(text) ? [text] : [];
  };
  return [...new Set(wordsIn(tree))].sort((a, b) => b.length - a.length);
}

/**
 * Where the part of a matched node that the pattern speaks of ends.
 * `if ($A) $B` also matches a statement with an `else`, and `let $A = $B` one with a `;`, which a rewrite must leave.
 */
export function endOfMatchedPart(pattern: PatternNode, node: SgNode): number {
  const goals = pattern.children.filter(({ kind }) => !kind.includes('comment'));
  const lastGoal = goals.at(-1);
  const { end } = node.range();
  if (!lastGoal || goals.some(({ variable }) => variable && variable.takes !== 'named')) return end.index;
  const children = node.children().filter((child) => !(child.kind() as string).includes('comment'));
  const standsForNamed = (goal: PatternNode): boolean => goal.isNamed || goal.variable !== undefined;
  let next = 0;
  let counterpart: SgNode | undefined;
  for (const goal of goals) {
    let index = next;
    while (index < children.length && !children[index].isNamed()) {
      if (!standsForNamed(goal) && children[index].kind() === goal.kind) break;
      index++;
    }
    counterpart = children[index]?.isNamed() === standsForNamed(goal) ? children[index] : undefined;
    if (counterpart) next = index + 1;
  }
  return counterpart ? endOfMatchedPart(lastGoal, counterpart) : end.index;
}
