// Parses a pattern in a language that has stand-ins for its variables. The addon cannot read such a pattern, so it only
// finds candidates, and the matcher here decides.
import { quoted } from '../../../base/runtime/errors.js';
import type { Language } from '../syntax/languages.js';
import { parseSource } from '../syntax/parse.js';
import type { StandIn } from '../syntax/stand-ins.js';
import { nodesOf, type PatternNode, readTree, type Variable, variableIn } from './pattern-tree.js';
import { regrouped } from './regrouping.js';

const VARIABLE = /(?:\${3}[A-Z_\d]*|\${1,2}[A-Z_][A-Z_\d]*)(?![\p{L}\p{N}])/gu;
const SPELLINGS = 3;
/** How much of the text on each side decides a variable's stand-in. */
const NEARBY = 200;

/** A pattern with its stand-ins. */
interface Spelling {
  code: string;
  /** By their spans in `code`, as `START END`. `index` is the place in the pattern as it was written. */
  variables: Map<string, { variable: Variable; index: number }>;
}

/** Returns the node to match, or the reason as a string if the pattern is valid in no context. */
export function parseWithStandIns(
  written: string,
  language: Language,
  standIn: StandIn,
  selector: string | undefined,
): PatternNode | string {
  const preferred = language.preferredContexts?.find(([start]) => start.test(written))?.[1];
  const inPreferred = preferred && parseInContexts(written, language, standIn, [preferred], selector);
  if (typeof inPreferred === 'object') return inPreferred;
  return parseInContexts(written, language, standIn, language.contexts ?? ['§'], selector);
}

function parseInContexts(
  written: string,
  language: Language,
  standIn: StandIn,
  contexts: readonly string[],
  selector: string | undefined,
): PatternNode | string {
  let tolerable: PatternNode | undefined;
  let reason: string | undefined;
  // Only if it is nothing whole is it taken for the head of a statement, such as `class $A`.
  const mayBeHead = written.length <= NEARBY && !/[};]$/.test(written);
  for (const ending of ['', ...((mayBeHead && language.endings) || [])]) {
    const tried = new Set<string>();
    for (let choice = 0; choice < SPELLINGS; choice++) {
      const spelling = spell(written, standIn, choice, new Set());
      if (tried.has(spelling.code)) continue;
      tried.add(spelling.code);
      for (const context of contexts) {
        const [before, after] = context.split('§');
        let { code } = spelling;
        let { root, unmet } = parseIn(spelling, before, ending + after, language);
        // A `$` in a longer token, as in "$HOME/bin", starts no variable and must stay as it is.
        if (unmet.size > 0 && !faultIn(root)) {
          const plainer = spell(written, standIn, choice, unmet);
          ({ code } = plainer);
          ({ root } = parseIn(plainer, before, ending + after, language));
        }
        const fault = faultIn(root);
        const tree = fault ? undefined : select(root, before.length, before.length + code.length, ending, selector);
        if (tree && !nodesOf(root).some(({ kind }) => kind === 'ERROR')) return tree;
        tolerable ??= tree;
        if (!fault && !ending)
          reason = selector ? `it has no node of the kind ${quoted(selector)}` : 'it must be one node';
        reason ??= fault;
      }
    }
    if (tolerable) return tolerable;
  }
  return reason as string;
}

/** `literals` are the places of those that only look like variables. */
function spell(written: string, standIn: StandIn, choice: number, literals: Set<number>): Spelling {
  const variables: Spelling['variables'] = new Map();
  let shift = 0;
  const code = written.replace(VARIABLE, (name, index: number) => {
    const end = index + name.length;
    const options = standIn(name, written.slice(Math.max(0, index - NEARBY), index), written.slice(end, end + NEARBY));
    if (options.length === 0 || literals.has(index)) return name;
    const option = options[Math.min(choice, options.length - 1)];
    const span = `${index + shift} ${index + shift + option.trimEnd().length}`;
    variables.set(span, { variable: variableIn(name, '$') as Variable, index });
    shift += option.length - name.length;
    return option;
  });
  return { code, variables };
}

/** `unmet` has the places of the variables that are no node. */
function parseIn(
  { code, variables }: Spelling,
  before: string,
  after: string,
  language: Language,
): { root: PatternNode; unmet: Set<number> } {
  const text = before + code + after;
  const unmet = new Set(Array.from(variables.values(), ({ index }) => index));
  const root = readTree(parseSource(text, language, 'The pattern'), text, (own, start) => {
    const from = start - before.length;
    const found = variables.get(`${from} ${from + own.trimEnd().length}`);
    if (found) unmet.delete(found.index);
    return found?.variable;
  });
  return { root: adapted(root, text, language), unmet };
}

/** Regroups a pattern, and takes SQL's keywords for the tokens that they are, which match in any letter case. */
function adapted(node: PatternNode, text: string, language: Language): PatternNode {
  if (node.kind.startsWith('keyword_') && node.children.length === 0 && !node.variable)
    return { ...node, isNamed: false };
  const children = regrouped(
    node.children.map((child) => adapted(child, text, language)),
    language,
    {
      kindOf: ({ kind, variable }) => (variable ? '' : kind),
      textOf: (one) => one.text,
      childrenOf: ({ children }) => children,
      make(kind, children) {
        const [{ start }, { end }] = [children[0], children[children.length - 1]];
        const hasVariables = children.some((child) => child.hasVariables);
        return {
          kind,
          text: text.slice(start, end),
          start,
          end,
          isNamed: true,
          isOpaque: false,
          hasVariables,
          children,
          missing: [],
        };
      },
    },
  );
  return { ...node, children };
}

/** Describes a syntax error. A variable where the grammar takes no name is none. */
function faultIn(root: PatternNode): string | undefined {
  for (const { kind, variable, children, missing } of nodesOf(root)) {
    const isVariables = variable || (children.length > 0 && children.every((child) => child.variable));
    if (kind === 'ERROR' && !isVariables) return 'it is incomplete, or some of it is out of place';
    // Markdown's grammar marks the start of each line in a block with an empty node.
    const lacking = missing.find((token) => !/^block_continuation$|content$/.test(token));
    if (lacking) return `${quoted(lacking)} is missing`;
  }
  return undefined;
}

/** The innermost node that is the code from `start` to `end`, or is that and the `;` or `ending` after it. */
function select(
  root: PatternNode,
  start: number,
  end: number,
  ending: string,
  selector?: string,
): PatternNode | undefined {
  const nodes = nodesOf(root).filter((node) => node.isNamed && node.start >= start);
  const endOf = (node: PatternNode): number => node.start + node.text.trimEnd().length;
  if (selector) return nodes.find((node) => node.kind === selector && endOf(node) <= end);
  const here = nodes.filter((node) => node.start === start && node !== root);
  const whole =
    here.findLast((node) => endOf(node) === end + ending.length) ??
    here.findLast((node) => endOf(node) === end + 1 && node.text.endsWith(';'));
  return whole && upTo(whole, end);
}

function upTo(node: PatternNode, end: number): PatternNode {
  return { ...node, children: node.children.filter(({ start }) => start < end).map((child) => upTo(child, end)) };
}
