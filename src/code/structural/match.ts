// One match, and what its variables took.
import type { SgNode } from '@ast-grep/napi';
import { checkpoint } from '../../runtime/checkpoint.js';
import type { Pattern } from './pattern.js';

/** UTF-16 indexes into a source's text. */
export interface Span {
  start: number;
  end: number;
}

export interface Match {
  node: SgNode;
  pattern: Pattern;
}

let nodesSeen = 0;

export function spanOf(node: SgNode): Span {
  // Every long loop over nodes comes through here.
  if (++nodesSeen % 128 === 0) checkpoint();
  const { start, end } = node.range();
  return { start: start.index, end: end.index };
}

/** From the first node to the last. It is empty without nodes. */
export function spanOfAll(nodes: SgNode[]): Span {
  if (nodes.length === 0) return { start: 0, end: 0 };
  const first = spanOf(nodes[0]);
  return nodes.length === 1 ? first : { start: first.start, end: spanOf(nodes[nodes.length - 1]).end };
}

export function bySpan(a: Span, b: Span): number {
  return a.start - b.start || a.end - b.end;
}

export function isComment(node: SgNode): boolean {
  return (node.kind() as string).includes('comment');
}

export function capturedNodes({ node, pattern }: Match, name: string): SgNode[] {
  const variable = pattern.variables.get(name);
  if (variable?.takes !== 'many') return [node.getMatch(name) ?? []].flat();
  const nodes = node.getMultipleMatches(name);
  if (variable !== pattern.finalBlock) return nodes;
  return nodes.slice(0, nodes.findIndex((taken) => taken.is('block')) + 1 || nodes.length);
}
