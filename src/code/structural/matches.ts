// Runs patterns over one syntax tree.
import type { SgNode } from '@ast-grep/napi';
import { checkpoint } from '../../runtime/checkpoint.js';
import { refusal } from '../syntax/source-limits.js';
import type { Pattern } from './pattern.js';

/** A worker's stack holds several times this many levels of the addon's comparison. */
const MAX_COMPARED_DEPTH = 2000;
/** A node this short adds few levels, however it is built. */
const SHALLOW_LENGTH = 200;

/** UTF-16 indexes into a source's text. */
export interface Span {
  start: number;
  end: number;
}

export interface Match {
  node: SgNode;
  pattern: Pattern;
}

export function findMatches(root: SgNode, patterns: readonly Pattern[], subject: string): Match[] {
  if (patterns.some((pattern) => pattern.comparesSubtrees)) checkDepth(root, subject);
  return patterns.flatMap((pattern) => {
    checkpoint();
    return root.findAll(pattern.config).map((node) => ({ node, pattern }));
  });
}

/** A long chain of operators is as deep as nested brackets, and only the tree shows it. */
function checkDepth(root: SgNode, subject: string): void {
  let level = [root];
  for (let depth = 0; level.length > 0; depth++) {
    if (depth > MAX_COMPARED_DEPTH) {
      const limit = MAX_COMPARED_DEPTH.toLocaleString('en');
      throw refusal(
        subject,
        `is nested more than ${limit} levels deep, too deep for a pattern that repeats a variable`,
      );
    }
    level = level
      .flatMap((node) => node.children())
      .filter((node) => {
        const { start, end } = spanOf(node);
        return end - start > SHALLOW_LENGTH;
      });
  }
}

let nodesSeen = 0;

export function spanOf(node: SgNode): Span {
  // Every long loop over nodes comes through here.
  if (++nodesSeen % 128 === 0) checkpoint();
  const { start, end } = node.range();
  return { start: start.index, end: end.index };
}

export function bySpan(a: Span, b: Span): number {
  return a.start - b.start || a.end - b.end;
}

/** What a variable took. It is empty for `$$$A` without nodes. */
export function captureOf({ node, pattern }: Match, name: string): Span {
  const isList = pattern.variables.get(name)?.takes === 'many';
  const nodes = isList ? node.getMultipleMatches(name) : [node.getMatch(name) ?? []].flat();
  if (nodes.length === 0) return { start: 0, end: 0 };
  const first = spanOf(nodes[0]);
  return nodes.length === 1 ? first : { start: first.start, end: spanOf(nodes[nodes.length - 1]).end };
}
