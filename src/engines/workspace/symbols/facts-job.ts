// The job that reads files in a helper process, and keeps of their symbols only what a query across files needs.
import { type BytePath, toBytePath } from '../../../base/os/byte-path.js';
import { quoted, UnderpinError } from '../../../base/runtime/errors.js';
import { guarded } from '../../../base/runtime/helpers/guard.js';
import { countNativeMemory } from '../../../base/runtime/helpers/native-memory.js';
import { SLICE_MS } from '../../../base/runtime/helpers/slices.js';
import { firstBytes, languageOfScript } from '../../code/symbols/shebang.js';
import { start as startSymbols } from '../../code/symbols/symbols-job.js';
import type { FileSymbol, FileSymbols, NameUse } from '../../code/symbols/types.js';
import { languageOfPath } from '../../code/syntax/languages.js';
import { readSourceFile } from '../../code/syntax/source-limits.js';
import { isLeftOutByText } from '../../semantic/text/file-kinds.js';
import {
  DEFAULT_EXPORT,
  type FoundDefinition,
  type FoundUse,
  familyOf,
  isCallable,
  isCHeader,
  isMember,
  isValue,
  type MapFacts,
  type NameFacts,
  wordPattern,
} from './facts.js';
import { narrowC } from './narrow-c.js';

const MAX_BODY_LINES = 200;
const MAX_LINE_LENGTH = 400;
const MAX_MEMBERS = 500;
/** How many lines of bodies are kept for one file, which may define a name thousands of times. */
const MAX_FILE_LINES = 2000;
/** Reading all of a file's definitions keeps its tree past the minor collections, so a map asks for full ones sooner. */
const LINGERING_BYTES_PER_CHARACTER = 128;

const QUOTED = String.raw`"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'`;
const wordsOutside = (prose: string): RegExp =>
  new RegExp(String.raw`${prose}|${QUOTED}|(\.|->|::)?([\p{L}_$][\p{L}\p{N}_$]+)`, 'gu');
const HASH_WORDS = wordsOutside(`#.*|"""[^]*?(?:"""|$)|'''[^]*?(?:'''|$)`);
const DASH_WORDS = wordsOutside('--.*');
const SLASH_WORDS = wordsOutside(String.raw`//.*|/\*[^]*?(?:\*/|$)`);

export interface FactsSetup {
  /** Without one, the facts are those for a map. */
  name?: string;
}

export interface FactsSource {
  /** As notes name it. */
  path: string;
  file: BytePath;
}

/** Returns the facts of as many files as fit in one time slice. The caller sends the rest again. */
export function start({ name }: FactsSetup): (sources: FactsSource[]) => (NameFacts | MapFacts)[] {
  const symbolsOf = startSymbols({ folder: '', name });

  const factsOf = (text: string, path: string, skipped?: string): NameFacts | MapFacts => {
    const family = familyOf(languageOfPath(path) ?? languageOfScript(text));
    const parse = (code: string): FileSymbols => {
      const [found] = symbolsOf([{ path: toBytePath(path), text: code }]);
      // Only a header's macros reach other files.
      if (family === 'c' && !isCHeader(path)) for (const one of found.symbols) one.isExported &&= one.kind !== 'macro';
      return found;
    };
    const isGenerated = isLeftOutByText(text, path);
    const unparsed = { symbols: [], imports: [], skipped };
    if (name === undefined) return mapFacts(text === '' || isGenerated ? unparsed : parse(text), text, family);
    let found = text === '' ? unparsed : parse(family === 'c' ? narrowC(text, name) : text);
    // The uses of an alias may be in the parts that were emptied.
    if (family === 'c' && found.imports.some(({ alias }) => alias)) found = parse(text);
    const exportsAlias = isExportedAlias(found, text, path, family, name);
    return { ...nameFacts(found, text, family, name), isGenerated, exportsAlias };
  };

  const examine = ({ path, file }: FactsSource): NameFacts | MapFacts => {
    const subject = quoted(path);
    try {
      // Most files without an extension are no scripts.
      if (!languageOfPath(path) && !languageOfScript(firstBytes(file))) return factsOf('', path);
      const text = new TextDecoder().decode(readSourceFile(file, subject));
      if (name === undefined) countNativeMemory(text.length * LINGERING_BYTES_PER_CHARACTER);
      return guarded({ subject, inputs: ['facts', name ?? '', text] }, () => factsOf(text, path));
    } catch (error) {
      if (!(error instanceof UnderpinError)) throw error;
      return factsOf('', path, error.message);
    }
  };

  return (sources) => {
    const sliceEnd = performance.now() + SLICE_MS;
    const facts: (NameFacts | MapFacts)[] = [];
    for (const source of sources) if (facts.push(examine(source)) && performance.now() > sliceEnd) break;
    return facts;
  };
}

function nameFacts(
  found: FileSymbols,
  text: string,
  family: string,
  name: string,
): Omit<NameFacts, 'isGenerated' | 'exportsAlias'> {
  const { symbols, imports, uses = [], skipped } = found;
  const parents = parentsOf(symbols);
  const surroundings = surroundingsOf(symbols, parents);
  const ownNames = new Set(uses.map(({ defines }) => defines));
  const holders = new Set(uses.map(({ enclosing }) => enclosing));
  let lines: string[] | undefined;
  let room = MAX_FILE_LINES;
  const testLines = new Set<number>();
  const definitions = symbols.flatMap((symbol, index): FoundDefinition | [] => {
    const [, suite, last] = /^(?:(\w+)\.)?(\w+)$/.exec(symbol.title ?? '') ?? [];
    // The first argument of any other macro is more often a symbol that is defined elsewhere.
    const isTest = last === name && symbol.name.includes('TEST');
    if (isTest) testLines.add(symbol.nameLine);
    else if (symbol.title || (symbol.name !== name && !ownNames.has(index))) return [];
    lines ??= text.split(/\r?\n/);
    const first = (symbol.docLine ?? symbol.startLine) - 1;
    const body = lines.slice(first, Math.min(symbol.endLine, symbol.startLine + (room > 0 ? MAX_BODY_LINES : 0)));
    room -= body.length;
    const around = symbol.isLocal ? symbols[parents[index]] : undefined;
    return {
      ...symbol,
      lines: body.map((line) => line.slice(0, MAX_LINE_LENGTH)),
      members: isCallable(symbol) ? [] : membersOf(symbols, index),
      within: around && [around.startLine, around.endLine],
      // C does not expand a macro within itself, so one that uses its own name wraps what is defined elsewhere.
      isDeclaration: symbol.isDeclaration || (family === 'c' && symbol.kind === 'macro' && holders.has(index)),
      // No code can call a test.
      ...(isTest && { name, container: suite, isLocal: true, within: [0, 0] }),
    };
  });
  return {
    family,
    imports,
    skipped,
    definitions,
    uses: uses.flatMap((use) =>
      use.defines === undefined && !testLines.has(use.lineNumber) ? placed(use, surroundings) : [],
    ),
    exportedAs: exportedNames(found, text, family, name).filter((other) => other !== name),
    assignsExports: family === 'script' && /\b(?:module\.exports|export)\s*=/.test(text),
  };
}

/** The index of each symbol's parent, or -1. */
function parentsOf(symbols: FileSymbol[]): number[] {
  const lastAtDepth: number[] = [];
  return symbols.map(({ depth }, index) => {
    lastAtDepth[depth] = index;
    return lastAtDepth[depth - 1] ?? -1;
  });
}

function membersOf(symbols: FileSymbol[], index: number): FoundDefinition['members'] {
  const members: FoundDefinition['members'] = [];
  for (let at = index + 1; symbols[at]?.depth > symbols[index].depth && members.length < MAX_MEMBERS; at++) {
    const { depth, kind, startLine, endLine, signature } = symbols[at];
    if (depth === symbols[index].depth + 1) members.push({ kind, startLine, endLine, signature });
  }
  return members;
}

/** The nearest symbols of three sorts around a place. */
interface Surroundings {
  callable?: FileSymbol;
  outer?: FileSymbol;
  typed?: FileSymbol;
}

/** For each symbol, the surroundings of the code inside it. */
function surroundingsOf(symbols: FileSymbol[], parents: number[]): Surroundings[] {
  const all: Surroundings[] = [];
  for (const [index, symbol] of symbols.entries()) {
    const { callable, outer, typed } = all[parents[index]] ?? {};
    all.push({
      callable: isCallable(symbol) ? symbol : callable,
      outer: isMember(symbol) ? outer : symbol,
      typed: isMember(symbol) || !(isCallable(symbol) || isValue(symbol)) ? symbol : typed,
    });
  }
  return all;
}

/** Names what is around a use: the nearest function if there is one, and the type. */
function placed(use: NameUse, surroundings: Surroundings[]): FoundUse {
  const { lineNumber, line, role, alias, caseless, receiver, enclosing = -1 } = use;
  const { callable, outer, typed } = surroundings[enclosing] ?? {};
  const container = callable ?? outer;
  const owner = typed && isMember(typed) ? typed.container : typed?.name;
  return { lineNumber, line, role, alias, caseless, receiver, container: container?.title ?? container?.name, owner };
}

/** The names under which other files can import `name` from this one. */
function exportedNames({ imports, uses = [] }: FileSymbols, text: string, family: string, name: string): string[] {
  const renaming = imports.filter(({ name: imported, alias }) => imported === name && alias && alias !== '_');
  const aliases = renaming.map(({ alias }) => alias as string);
  // In these, what a module imports, others can import from it.
  if (family === 'python' || family === 'rust') return aliases;
  if (family !== 'script' || uses.length === 0) return [];
  const local = new Set([name, ...aliases]);
  const listed = [...text.matchAll(/\bexport\s*(?:type\s*)?\{([^{}]*)\}/g)].flatMap(([, list]) =>
    [...list.matchAll(/([\p{L}\p{N}_$]+)(?:\s+as\s+([\p{L}\p{N}_$]+))?/gu)].flatMap(([, own, other]) =>
      local.has(own) ? (other ?? own) : [],
    ),
  );
  const isDefault = [...text.matchAll(new RegExp(DEFAULT_EXPORT, 'g'))].some(([, own]) => local.has(own));
  return [...new Set(isDefault ? [...listed, 'default'] : listed)];
}

/** Whether the file offers something else to others as `name`. Most aliases are for a file's own use. */
function isExportedAlias({ imports }: FileSymbols, text: string, path: string, family: string, name: string): boolean {
  const renaming = imports.some(({ alias }) => alias === name) ? '' : String.raw`\bas\s+`;
  if (family === 'python') return renaming === '' && path.endsWith('__init__.py');
  const opening = { script: String.raw`\bexport\s*(?:type\s*)?\{[^{}]*`, rust: String.raw`\bpub\s+use\s[^;]*` }[family];
  return opening !== undefined && new RegExp(opening + renaming + wordPattern(name)).test(text);
}

function mapFacts({ symbols, imports, skipped }: FileSymbols, text: string, family: string): MapFacts {
  // Outside scripts, a namespace is opened anew by each file, and belongs to none.
  const isOpened = ({ kind, signature }: FileSymbol, index: number): boolean =>
    kind === 'extension' ||
    (family !== 'script' && /^(namespace|package)\b/.test(signature)) ||
    (family === 'ruby' && kind === 'module' && isNamespace(membersOf(symbols, index)));
  const shown = symbols.filter((symbol, at) => !symbol.isLocal && symbol.kind !== 'field' && !isOpened(symbol, at));
  return {
    family,
    imports,
    skipped,
    symbols: shown.map(({ nameLine, docLine, isLocal, ...symbol }) => ({ ...symbol, isMember: isMember(symbol) })),
    words: symbols.length + imports.length === 0 ? '' : wordsOf(text, family),
  };
}

/** Ruby's modules are its namespaces too, and those have no methods. */
function isNamespace(members: FoundDefinition['members']): boolean {
  return members.length > 0 && !members.some(isMember);
}

/** A map only counts uses, so a scan that skips the usual comments and strings is near enough, and much faster than the tree. */
function wordsOf(text: string, family: string): string {
  const usesHash = /^(python|ruby|bash|elixir)$/.test(family);
  const pattern = usesHash ? HASH_WORDS : /^(lua|haskell|sql)$/.test(family) ? DASH_WORDS : SLASH_WORDS;
  const [bare, members] = [new Set<string>(), new Set<string>()];
  for (const [, access, word] of text.matchAll(pattern)) if (word) (access ? members : bare).add(word);
  return [...bare, ...Array.from(members, (word) => `.${word}`)].join(' ');
}
