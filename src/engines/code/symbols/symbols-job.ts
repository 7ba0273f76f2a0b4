// The job that reads and parses sources for their symbols, in a helper process.
import { type BytePath, toText } from '../../../base/os/byte-path.js';
import { checkpoint } from '../../../base/runtime/checkpoint.js';
import { type ErrorCode, quoted, UnderpinError } from '../../../base/runtime/errors.js';
import { guarded } from '../../../base/runtime/helpers/guard.js';
import { SLICE_MS } from '../../../base/runtime/helpers/slices.js';
import { timed } from '../../../base/runtime/profiler.js';
import { loadGrammar } from '../syntax/grammars.js';
import { type Language, languageNamed, languageOfPath } from '../syntax/languages.js';
import { codeOfFile, parseSource } from '../syntax/parse.js';
import { checkLineEnds, readSourceFile } from '../syntax/source-limits.js';
import { SourceLines } from '../syntax/source-lines.js';
import { type Outline, readScanned, readTree } from './definitions.js';
import { describe } from './describe.js';
import { branchOf } from './prose.js';
import type { SymbolRules } from './rule-types.js';
import { SYMBOL_RULES } from './rules/table.js';
import { firstBytes, languageOfScript, mayBeScript } from './shebang.js';
import type { FileSymbols } from './types.js';
import { findUses, type ParsedFile } from './uses.js';

/** Reading the definitions and uses of a source that is full of them takes as long as several parses. */
const PASSES = 5;

export interface SymbolSource {
  /** From the call's folder. */
  path: BytePath;
  /** Stands in for the file's content. */
  text?: string;
  /** Default: by the path. */
  language?: string;
}

export interface SymbolsSetup {
  folder: BytePath;
  /** Also find the uses of this bare name. */
  name?: string;
}

export type SymbolsOutcome = FileSymbols & { errorCode?: ErrorCode };

/** Returns the outcomes of as many sources as fit in one time slice. The caller sends the rest again. */
export function start({ folder, name }: SymbolsSetup): (sources: SymbolSource[]) => SymbolsOutcome[] {
  return (sources) => {
    const sliceEnd = performance.now() + SLICE_MS;
    const outcomes: SymbolsOutcome[] = [];
    for (const source of sources) {
      checkpoint();
      outcomes.push(examine(folder, source, name));
      if (performance.now() > sliceEnd) break;
    }
    return outcomes;
  };
}

function examine(folder: BytePath, source: SymbolSource, name: string | undefined): SymbolsOutcome {
  const subject = source.path ? quoted(toText(source.path)) : 'The code';
  let language = source.language ? languageNamed(source.language) : languageOfPath(source.path);
  const nothing = { symbols: [], imports: [], uses: name === undefined ? undefined : [] };
  try {
    if (!language && mayBeScript(source.path)) {
      language = languageOfScript(source.text ?? firstBytes(folder + source.path));
      if (!language) return nothing;
    }
    if (!language?.symbols) throw new UnderpinError('INVALID_ARGUMENT', `${subject} is in no language with symbols`);
    const text = source.text ?? readSourceFile(folder + source.path, subject).toString();
    checkLineEnds(text, subject);
    const known = language;
    const step = { subject, inputs: ['symbols', language.name, name ?? '', text], passes: PASSES };
    return guarded(step, () => symbolsOf(normalized(text), known, subject, name));
  } catch (error) {
    if (!(error instanceof UnderpinError)) throw error;
    return { ...nothing, language: language?.name, skipped: error.message, errorCode: error.code };
  }
}

/** Without a BOM, and with a last line end, which some grammars need. */
function normalized(text: string): string {
  const plain = text.replace(/^\ufeff/, '');
  return plain.endsWith('\n') ? plain : `${plain}\n`;
}

function symbolsOf(text: string, named: Language, subject: string, name: string | undefined): FileSymbols {
  const rules = SYMBOL_RULES[named.symbols as string];
  const { language, code } = codeOfFile(text, named);
  const { syntax, ...outline } = read(code, language, rules, subject);
  const lines = new SourceLines(text);
  const file = { text, code, lines, rules, syntax, ...outline };
  return {
    language: language.name,
    symbols: timed('symbols;describe', () => describe(outline.definitions, code, lines, rules)),
    imports: outline.imports.flatMap(({ start, imported }) =>
      imported.map((each) => ({ ...each, line: lines.lineOf(start) + 1 })),
    ),
    uses: name === undefined ? undefined : timed('symbols;uses', () => findUses(file, name, named.name)),
  };
}

function read(
  code: string,
  language: Language,
  rules: SymbolRules,
  subject: string,
): Outline & Pick<ParsedFile, 'syntax'> {
  const scanned = timed('symbols;scan', () => rules.scan?.(code));
  if (scanned) return { ...readScanned(scanned, code), syntax: scanned.prose };
  const prepared = rules.prepare?.(code) ?? code;
  const top = branchOf(
    timed('symbols;parse', () => parseSource(prepared, language, subject)),
    rules,
  );
  return {
    ...timed('symbols;definitions', () => readTree(top, matcherFor(language, rules, prepared), prepared, rules)),
    syntax: top,
  };
}

const kindsByLanguage = new Map<Language, string[]>();

/** The ast-grep rule for errors and the nodes that a language's rules read. Dialects share rules, and may lack some kinds. */
function matcherFor(
  language: Language,
  { definitions, imports, only, onlyInFiles }: SymbolRules,
  text: string,
): object {
  let kinds = kindsByLanguage.get(language);
  if (!kinds) {
    const { addon, id } = loadGrammar(language);
    kinds = Object.keys({ ...definitions, ...imports }).filter((kind) => addon.kind(id, kind) !== 0);
    kindsByLanguage.set(language, kinds);
  }
  const needed = kinds.filter((kind) => onlyInFiles?.[kind]?.test(text) ?? true);
  return { any: ['ERROR', ...needed].map((kind) => (only?.[kind] ? { all: [{ kind }, only[kind]] } : { kind })) };
}
