// Mends trees where a grammar groups code in another way than its language. Dart's has no node for a call: `a.b(c)` is
// three siblings. Swift's reads `a + f(b)` as `(a + f)(b)`, and Kotlin's `!a && b` as `!(a && b)`.
// Scala's and Haskell's know no precedence. Patterns and sources are mended alike.
import type { SgNode } from '@ast-grep/napi';
import type { Fixities, Fixity } from '../syntax/fixities.js';
import type { Language } from '../syntax/languages.js';

/** The kind of node that joins a suffix to what precedes it. */
export const CHAIN = 'suffixed_expression';

/** How to read and make the nodes of one sort of tree. */
export interface Nodes<Node> {
  kindOf(node: Node): string;
  textOf(node: Node): string;
  childrenOf(node: Node): Node[];
  make(kind: string, children: Node[]): Node;
}

/** A node's children as the language groups them. */
export function regrouped<Node>(siblings: Node[], language: Language, nodes: Nodes<Node>): Node[] {
  const joined: Node[] = [];
  for (const node of siblings) {
    const isSuffix = joined.length > 0 && language.suffixes?.includes(nodes.kindOf(node));
    joined.push(isSuffix ? nodes.make(CHAIN, [joined.pop() as Node, node]) : reranked(node, language, nodes));
  }
  return joined;
}

/** Moves a prefix or a suffix from a whole operation to its nearest operand. */
function reranked<Node>(node: Node, language: Language, nodes: Nodes<Node>): Node {
  const { misranked, fixities } = language;
  if (fixities) return byPrecedence(node, fixities, nodes);
  if (!misranked?.tight.includes(nodes.kindOf(node))) return node;
  const [outer, inner] = misranked.operand === 'first' ? [0, -1] : [-1, 0];
  const children = nodes.childrenOf(node);
  const operation = reranked(children.at(outer) as Node, language, nodes);
  if (!misranked.loose.includes(nodes.kindOf(operation))) return node;
  const operands = nodes.childrenOf(operation);
  // In Swift, `.some(a)` is one call.
  if (nodes.kindOf(operands[0]) === '.') return node;
  const moved = nodes.make(nodes.kindOf(node), children.with(outer, operands.at(inner) as Node));
  return nodes.make(nodes.kindOf(operation), operands.with(inner, reranked(moved, language, nodes)));
}

/** An operator in a chain, with the comments around it. */
interface Operator<Node> {
  kind: string;
  parts: Node[];
  fixity?: Fixity;
}

/** What Haskell assumes of an operator that has no declaration. */
const DEFAULT_FIXITY: Fixity = { precedence: 9, groupsRight: false };

const guessed = new WeakSet<object>();

/** Whether a node is a part of a chain that has an operator of unknown precedence. */
export const isGuessed = (node: SgNode): boolean => guessed.has(node);

/** Builds a chain of operations anew, by the shunting-yard algorithm. Chains can be too long for recursion. */
function byPrecedence<Node>(node: Node, { infix, negation, of }: Fixities, nodes: Nodes<Node>): Node {
  const operands: Node[] = [];
  const waiting: Operator<Node>[] = [];
  const built: Node[] = [];
  let hasUnknown = false;
  const reduce = (): void => {
    const { kind, parts } = waiting.pop() as Operator<Node>;
    const right = operands.pop() as Node;
    const operation = nodes.make(kind, [...(kind === infix ? operands.splice(-1) : []), ...parts, right]);
    operands.push(operation);
    built.push(operation);
  };
  const bindsFirst = ({ fixity: earlier = DEFAULT_FIXITY }: Operator<Node>, later = DEFAULT_FIXITY): boolean =>
    earlier.precedence > later.precedence || (earlier.precedence === later.precedence && !later.groupsRight);

  const rest: ({ operand: Node } | Operator<Node>)[] = [{ operand: node }];
  for (let next = rest.pop(); next; next = rest.pop()) {
    if (!('operand' in next)) {
      hasUnknown ||= next.fixity === undefined;
      while (next.kind === infix && waiting.length > 0 && bindsFirst(waiting[waiting.length - 1], next.fixity))
        reduce();
      waiting.push(next);
      continue;
    }
    const kind = nodes.kindOf(next.operand);
    if (kind !== infix && kind !== negation) {
      operands.push(next.operand);
      continue;
    }
    const children = nodes.childrenOf(next.operand);
    const parts = children.slice(kind === infix ? 1 : 0, -1);
    const sign = parts.find((part) => !nodes.kindOf(part).includes('comment'));
    rest.push({ operand: children[children.length - 1] }, { kind, parts, fixity: sign && of(nodes.textOf(sign)) });
    if (kind === infix) rest.push({ operand: children[0] });
  }
  if (built.length + waiting.length < 2) return node;
  while (waiting.length > 0) reduce();
  if (hasUnknown) for (const part of built.slice(0, -1)) guessed.add(part as object);
  return operands[0];
}

/** The kinds of operation that mending can make or remove. */
export function rerankedKinds({ misranked, fixities }: Language): string[] {
  if (fixities) return [fixities.infix, fixities.negation ?? []].flat();
  return misranked ? [...misranked.tight, ...misranked.loose] : [];
}

/** Whether mending can make or remove a node of this kind, so that the addon cannot be asked for it. */
export function isRegrouped(kind: string, language: Language): boolean {
  return kind === CHAIN || rerankedKinds(language).includes(kind);
}

/** The nodes that were made here. */
const made = new WeakSet<SgNode>();

/** The made nodes lie within `around`, and have the methods that matching and rewriting use. */
function sourceNodes(around: SgNode, parent: () => SgNode | null): Nodes<SgNode> {
  return {
    kindOf: (node) => node.kind() as string,
    textOf: (node) => node.text(),
    childrenOf: (node) => node.children(),
    make(kind, children) {
      const range = { start: children[0].range().start, end: children[children.length - 1].range().end };
      const node = {
        kind: () => kind,
        is: (other: string) => other === kind,
        isNamed: () => true,
        isLeaf: () => false,
        range: () => range,
        text() {
          const offset = around.range().start.index;
          return around.text().slice(range.start.index - offset, range.end.index - offset);
        },
        children: () => children,
        parent,
        ancestors: () => [around, ...around.ancestors()],
      } as unknown as SgNode;
      made.add(node);
      return node;
    },
  };
}

export function childrenOf(node: SgNode, language: Language): SgNode[] {
  if (!(language.suffixes ?? language.misranked ?? language.fixities) || made.has(node)) return node.children();
  return regrouped(
    node.children(),
    language,
    sourceNodes(node, () => node),
  );
}

/** The mended tree's nodes for those that the addon found, parents first: the parents of suffixes, or misranked kinds. */
export function mendedCandidates(found: SgNode[], language: Language): SgNode[] {
  const candidates: SgNode[] = [];
  const addMade = (start: SgNode[]): void => {
    for (let node = start.pop(); node; node = start.pop()) {
      if (!made.has(node)) continue;
      candidates.push(node);
      start.push(...node.children());
    }
  };
  const replaced = new Set<number>();
  for (const node of found) {
    if (language.suffixes) addMade(childrenOf(node, language));
    else if (!replaced.has(node.id())) {
      const nodes = sourceNodes(node, () => node.parent());
      const opened: SgNode[] = [];
      const open = (one: SgNode): SgNode[] => {
        if (!made.has(one)) opened.push(one);
        return one.children();
      };
      const mended = reranked(node, language, { ...nodes, childrenOf: open });
      if (mended === node) candidates.push(node);
      else for (const one of opened) replaced.add(one.id());
      addMade([mended]);
    }
  }
  return candidates;
}
