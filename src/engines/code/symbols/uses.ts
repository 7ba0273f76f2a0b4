// Finds the uses of a name in a file. Each time the word occurs is a use unless it is shown to be in a comment or a
// string, so none is lost in a macro or at a syntax error.
import { partitionPoint } from '../../../base/runtime/binary-search.js';
import { checkpoint } from '../../../base/runtime/checkpoint.js';
import { covering, type Span, spanOf } from '../syntax/nodes.js';
import type { SourceLines } from '../syntax/source-lines.js';
import { follow } from './definitions.js';
import { cut } from './describe.js';
import { type Branch, isCodeInMarkup, isProse, pathTo } from './prose.js';
import type { Definition, Imported, ImportStatement, SymbolRules } from './rule-types.js';
import { spellingsOf } from './spellings.js';
import { caselessSortOf, type NameUse, type UseRole } from './types.js';

const MAX_LINE = 500;
/** How much text on either side of a use is looked at. */
const NEAR = 200;
const MAX_RECEIVER = 80;
const TYPE =
  /^(?:\w+_)?type(?:_identifier|_annotation|_arguments?|_argument_list|_list|_parameter)?$|^(?:superclass|base_list|base_clause|class_heritage|extends_clause|class_interface_clause)$/;
/** Nodes that only add a qualifier or arguments to a name, and so say nothing of its role. */
const QUALIFIED =
  /^(?:attribute|generic_name|qualified_name|subscript|binary_operator|scope_resolution|member_expression|string)$/;
const ARGUMENTS = /^(?:(?:::)?<(?:[^<>()=;|&]|[|&](?![|&])|<(?:[^<>;]|<[^<>;]*>)*>)*>|\?\.|!)?[ \t]*\(|^![[{]/;
const ACCESS = /(?:(?<!\.)[?!&]?\.|\??->|::)\s*$/;
const RECEIVER = /(?:[\p{L}\p{N}_$@#]|(?<=[\w)\]>])(?:\([^()]*\)|\[[^[\]]*\]|<[^<>]*>|[?!]?\.|->|::))+$/u;
const TAGGED = /\b(?:struct|union|enum|class|typename|public|private|protected|extends|implements|with)\s+$/;
/** What follows a type in C: a declared name, or the end of a cast to a pointer. */
const DECLARES = /^(?:<[^;(){}]*>)?\??(?:[ \t]+\**|[*&]+[ \t]+|[ \t]+&)(?!(?:in|is|as)\b)[A-Za-z_]|^\s*\*+\s*[),>]/;

export interface ParsedFile {
  text: string;
  /** The text with blanks for a component's markup. */
  code: string;
  lines: SourceLines;
  rules: SymbolRules;
  definitions: Definition[];
  imports: ImportStatement[];
  /** The root of its tree, or else its comments and strings. */
  syntax: Branch | Span[];
}

export function findUses(file: ParsedFile, name: string, language: string): NameUse[] {
  const { text, code, lines, rules, definitions, imports, syntax } = file;
  const aliasesBy = (ignoresCase?: boolean): string[] =>
    imports.flatMap(({ imported }) => imported.flatMap((each) => aliasOf(each, name, ignoresCase)));
  const [aliases, exact] = [aliasesBy(rules.ignoresCase), [name, ...aliasesBy()]];
  const indexes = new Map<Definition | undefined, number>(definitions.map((definition, index) => [definition, index]));
  const ownNames = ownNamesOf(definitions, name, rules);
  const starts = new Set(ownNames.keys());
  for (const { index } of text.matchAll(wordPattern([name, ...aliases], rules))) starts.add(index);
  const respelt = new Map<number, string>();
  for (const { use } of spellingsOf(name).filter((spelling) => spelling.language === language))
    for (const { 0: word, index } of text.matchAll(new RegExp(use, 'g'))) respelt.set(index, word);
  for (const start of respelt.keys()) starts.add(start);
  const spelt = wordPattern([name, ...aliases], rules, 'y');
  const uses: NameUse[] = [];

  for (const start of [...starts].sort((a, b) => a - b)) {
    checkpoint();
    spelt.lastIndex = start;
    const written = spelt.exec(text)?.[0] ?? respelt.get(start) ?? name;
    const word = { start, end: start + written.length };
    const own = ownNames.get(start);
    const inMarkup = code[start] !== text[start];
    const path = Array.isArray(syntax) || own || inMarkup ? undefined : pathTo(syntax, word, rules);
    const isCode = inMarkup
      ? isCodeInMarkup(text, word)
      : path
        ? !isProse(path, word, text, rules)
        : Array.isArray(syntax) && !covering(syntax, word);
    const statement = covering(imports, word);
    if (!own && (!isCode || statement?.isProse || rules.isPartOfWord?.(text, word))) continue;
    const before = text.slice(Math.max(0, start - NEAR), start);
    const access = accessIn(before, rules);
    const alias = written !== name && aliases.includes(written) ? written : undefined;
    // A member that is spelt like an alias is something else.
    if (alias && access) continue;
    const role = own ? 'other' : statement ? 'import' : roleOf(path, word, before, file);
    const isOtherCase = rules.caselessSort && !exact.includes(written);
    const after = isOtherCase ? text.slice(word.end, word.end + NEAR) : '';
    const caseless = isOtherCase ? (own ? caselessSortOf(own) : rules.caselessSort?.(before, after, role)) : undefined;
    if (isOtherCase && !caseless) continue;
    const line = lines.lineOf(start);
    const column = start - lines.startOf(line);
    uses.push({
      lineNumber: line + 1,
      column: column + 1,
      line: excerpt(lines.textOf(line), column),
      role,
      alias,
      caseless,
      receiver: access ? receiverIn(before.slice(0, access.index)) : undefined,
      enclosing: indexes.get(own ? own.parent : innermostAround(definitions, word)),
      defines: indexes.get(own),
    });
  }
  return uses;
}

function isSameName(a: string, b: string, ignoresCase?: boolean): boolean {
  return ignoresCase ? a.toLowerCase() === b.toLowerCase() : a === b;
}

/** The definitions of a name, by where it is written. That may be another word, as in `SYSCALL_DEFINE3(open, …)`. */
function ownNamesOf(definitions: Definition[], name: string, { ignoresCase }: SymbolRules): Map<number, Definition> {
  const own = definitions.filter(
    (each) => isSameName(each.name, name, ignoresCase) && !each.namesOther && each.kind !== 'extension',
  );
  return new Map(
    own.flatMap((each) => [each.nameSpan.start, ...(each.otherNames ?? [])].map((start) => [start, each])),
  );
}

/** The other name that an import gives to `name`, which may be that of a module or a type at the end of a path. */
function aliasOf({ module, name: imported, alias }: Imported, name: string, ignoresCase?: boolean): string[] {
  const original = imported ?? (module.includes('/') ? undefined : module.split(/[.:\\]/).at(-1));
  return alias && alias !== '_' && isSameName(original ?? '', name, ignoresCase) ? [alias] : [];
}

function wordPattern(words: string[], { nameCharacters = '', ignoresCase }: SymbolRules, flag = 'g'): RegExp {
  const letter = `[\\p{L}\\p{N}\\p{M}_${nameCharacters}]`;
  const isLetter = new RegExp(letter, 'u');
  const choices = words.map((word) => {
    const escaped = word.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&');
    // The look-behind comes last, so that the engine can scan for the word. `#count` may follow a letter.
    const behind = isLetter.test(word[0]) ? `(?<!${letter}${escaped})` : '';
    return escaped + (isLetter.test(word[word.length - 1]) ? `(?!${letter})` : '') + behind;
  });
  return new RegExp(choices.join('|'), `${flag}${ignoresCase ? 'iu' : 'u'}`);
}

/** The operator that ends a text, if the word after it is a member. A full stop may end a comment on the line above. */
function accessIn(before: string, { access = ACCESS }: SymbolRules): RegExpExecArray | undefined {
  const found = access.exec(before);
  if (!found?.[0].includes('\n')) return found ?? undefined;
  const lineStart = before.lastIndexOf('\n', found.index);
  return lineStart < 0 || /\/\/|#|--|^\s*\*/.test(before.slice(lineStart + 1, found.index)) ? undefined : found;
}

function receiverIn(before: string): string {
  return RECEIVER.exec(before.trimEnd().slice(-MAX_RECEIVER))?.[0] ?? '…';
}

function roleOf(path: Branch[] | undefined, word: Span, before: string, { text, rules, syntax }: ParsedFile): UseRole {
  const after = text.slice(word.end, word.end + NEAR);
  if (rules.typeKinds?.test(path?.[0].kind ?? '') || rules.beforeType?.test(before)) return 'type';
  if (ARGUMENTS.test(after) || (/\bnew\s+$/.test(before) && after[0] !== '.')) return 'call';
  if (!path && !Array.isArray(syntax)) return before.endsWith('<') ? 'call' : 'other';
  if (!path) return TAGGED.test(before) || DECLARES.test(after) ? 'type' : 'other';
  const { calls = {} } = rules;
  // Haskell has a kind named `constructor`, which every object inherits.
  const callsWord = ({ node, kind }: Branch): boolean =>
    Object.hasOwn(calls, kind) && follow(node, calls[kind]).some((found) => spanOf(found).end === word.end);
  if (path.slice(0, 4).some(callsWord)) return 'call';
  const [leaf, ...outer] = path;
  const at = outer.findIndex(({ kind }) => !QUALIFIED.test(kind) && kind !== 'string_content');
  if (TYPE.test(leaf.kind) || TYPE.test(outer[at]?.kind ?? '')) return 'type';
  const [typed] = rules.typeFields && at >= 0 ? follow(outer[at].node, rules.typeFields) : [];
  return typed && spanOf(typed).start === path[at].start ? 'type' : 'other';
}

function innermostAround(definitions: Definition[], word: Span): Definition | undefined {
  let around: Definition | undefined =
    definitions[partitionPoint(definitions.length, (index) => definitions[index].start <= word.start) - 1];
  // What is assigned to a field in a constructor is computed by that constructor.
  while (around && (around.end < word.end || (around.isMember && around.kind === 'field'))) around = around.parent;
  return around;
}

function excerpt(line: string, column: number): string {
  return line.length <= MAX_LINE ? line : cut(line, Math.max(0, column - MAX_LINE / 5), MAX_LINE);
}
