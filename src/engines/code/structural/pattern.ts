// Compiles a pattern for one language.
import type { NapiConfig } from '@ast-grep/napi';
import { quoted, UnderpinError } from '../../../base/runtime/errors.js';
import { loadGrammar } from '../syntax/grammars.js';
import type { Language } from '../syntax/languages.js';
import { CLOSING_BRACKET } from '../syntax/nodes.js';
import { anyKind, parseSource } from '../syntax/parse.js';
import { identifierRule, NAME, NAME_KIND } from './names.js';
import { parsePattern } from './pattern-parser.js';
import {
  isList,
  isLooseName,
  literalWords,
  nodesOf,
  type PatternNode,
  readString,
  type Variable,
  variableIn,
} from './pattern-tree.js';
import { CHAIN, isRegrouped, rerankedKinds } from './regrouping.js';
import { parseWithStandIns } from './stand-in-parser.js';
import type { AstMatchStrictness } from './types.js';

/** How much of a pattern goes into the rule that finds candidates. */
const CANDIDATE_RULE = { levels: 3, children: 4 };

export interface PatternSettings {
  selector?: string;
  strictness?: AstMatchStrictness;
}

export interface Pattern {
  written: string;
  language: Language;
  /** The addon's rule. It finds the matches or, if `needsAlignment`, candidates for them. */
  config: NapiConfig;
  needsAlignment: boolean;
  /** No `ERROR` node is a match, so one pass can look for both. */
  excludesErrors: boolean;
  tree: PatternNode;
  strictness: AstMatchStrictness;
  /** A string matches whatever its quote marks. */
  eitherQuote: boolean;
  /** Set if the pattern is a bare name, which matches every kind of identifier. */
  name?: string;
  /** A file that lacks one of these has no match. */
  words: Buffer[];
  variables: Map<string, Variable>;
  /** A variable occurs twice, so subtrees of the source are compared. */
  repeatsVariable: boolean;
  /** A `$$$` that ends the pattern and stands for an indented block, without an `else` after that. */
  finalBlock?: Variable;
}

export function compilePattern(written: string, language: Language, settings: PatternSettings): Pattern {
  const invalid = (reason: string): UnderpinError =>
    new UnderpinError('INVALID_PATTERN', `The pattern ${quoted(written)} is not valid in ${language.name}: ${reason}`);
  const { addon, id } = loadGrammar(language);
  const { selector, strictness = 'smart' } = settings;
  if (selector && addon.kind(id, selector) === 0) throw invalid(`the selector ${quoted(selector)} is no kind of node`);

  const code = written.trim().replaceAll('\r\n', '\n');
  // A lone variable is the same in every language.
  const standIn =
    variableIn(code, '$') && !selector && language.standIn?.(code, '', '').length ? undefined : language.standIn;
  const parsed = standIn
    ? parseWithStandIns(code, language, standIn, selector)
    : parsePattern(code, language, selector);
  if (typeof parsed === 'string') throw invalid(parsed);
  const tree = 'tree' in parsed ? parsed.tree : parsed;
  if (tree.variable?.takes === 'many') throw invalid('$$$ stands for a list, so it needs code around it');

  const config = (
    'tree' in parsed
      ? { rule: { pattern: { context: parsed.context, selector: parsed.selector, strictness } } }
      : { rule: candidateRule(tree, strictness, language) }
  ) as NapiConfig;
  const empty = parseSource('', language, 'The pattern');
  try {
    empty.matches(config);
  } catch (error) {
    throw invalid((error as Error).message.split('|->').at(-1) as string);
  }
  const nodes = nodesOf(tree);
  const named = nodes.flatMap(({ variable }) => (variable?.name ? [[variable.name, variable] as const] : []));
  const variables = new Map(named);
  const final = nodes[nodes.length - 1];
  const finalBlock = final.kind === 'block' && isList(final) && !standIn ? final.variable : undefined;
  const repeatsVariable = variables.size < named.length;
  const needsAlignment =
    standIn !== undefined || repeatsVariable || finalBlock !== undefined || nodes.some(isBeyondAddon);
  const isExact = settings.strictness === 'cst' || settings.strictness === 'smart';
  const isName =
    !settings.strictness && !selector && !tree.variable && NAME.test(tree.text) && NAME_KIND.test(tree.kind);
  // In other languages a keyword may have several spellings, as in SQL.
  const needsKeywords = (isExact || !settings.strictness) && (language.keywords ?? language.babelPlugins) !== undefined;
  const rule = isName
    ? identifierRule(tree.text, language)
    : needsAlignment && candidateRule(tree, strictness, language);
  return {
    written,
    language,
    config: rule ? { rule } : config,
    needsAlignment,
    excludesErrors: !tree.variable && tree.kind !== 'ERROR' && strictness !== 'template',
    tree,
    strictness,
    eitherQuote: !isExact && language.quotesAreAlike === true,
    name: isName ? tree.text : undefined,
    words: strictness === 'signature' ? [] : literalWords(tree, needsKeywords).map((word) => Buffer.from(word)),
    variables,
    repeatsVariable,
    finalBlock,
  };
}

/** Whether the addon would miss matches of this part of a pattern, or report wrong ones. */
function isBeyondAddon({ kind, text, isOpaque, children }: PatternNode): boolean {
  if (isOpaque || readString(kind, text)) return true;
  // It never backtracks in a `$$$`, and disregards the tokens after one. So it is right only for a list alone in brackets.
  if (
    children.some(isList) &&
    !(children.length === 3 && CLOSING_BRACKET.test(children[2].kind) && isList(children[1]))
  )
    return true;
  // It passes over a comment only before a token or a variable.
  return children.some((child, index) => child.children.length > 0 && /^[,([{]$/.test(children[index - 1]?.kind));
}

/** A rule that every match satisfies: the kinds and names near the top of the pattern. */
function candidateRule(
  goal: PatternNode,
  strictness: AstMatchStrictness,
  language: Language,
  level = 0,
): NapiConfig['rule'] {
  // The candidate is then the node among whose children the chain is. A bare `has` would give the child.
  if (goal.kind === CHAIN) return { all: [{ has: anyKind(language.suffixes ?? []) }] };
  if (isRegrouped(goal.kind, language)) return anyKind(rerankedKinds(language));
  if (strictness === 'template') return { all: [] };
  const { kind, text, children } = goal;
  const isEntered = level < CANDIDATE_RULE.levels && !readString(kind, text);
  const parts = (isEntered ? children : [])
    .filter(
      (child) =>
        child.isNamed && !child.variable && !child.kind.includes('comment') && !isRegrouped(child.kind, language),
    )
    .slice(0, CANDIDATE_RULE.children)
    .map((child) => ({ has: candidateRule(child, strictness, language, level + 1) }));
  const isWord = children.length === 0 && strictness !== 'signature' && /^\w+$/.test(text);
  return {
    all: [
      ...(kind === 'ERROR' || (level > 0 && isLooseName(goal, language)) ? [] : [{ kind }]),
      ...(isWord ? [{ regex: `^${text}$` }] : []),
      ...parts,
    ],
  };
}
