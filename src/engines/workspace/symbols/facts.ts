// What is kept of a parsed file: for one name, or for a map. The helper processes make it, in facts-job.ts.
import type { CaselessSort, CodeSymbol, FileImport, FileSymbol, UseRole } from '../../code/symbols/types.js';
import type { Language } from '../../code/syntax/languages.js';

export interface Facts {
  /** The same for languages that can use each other's symbols, as C and C++ can. */
  family: string;
  imports: FileImport[];
  /** Why the file was not parsed. */
  skipped?: string;
}

export type Member = Pick<CodeSymbol, 'kind' | 'startLine' | 'endLine' | 'signature'>;

export interface FoundDefinition extends FileSymbol {
  /** Its lines from the doc comment on. Those of a long one stop early. */
  lines: string[];
  /** The symbols directly inside a type. */
  members: Member[];
  /** For a local one: the lines of the function around it. */
  within?: [start: number, end: number];
}

export interface FoundUse {
  lineNumber: number;
  line: string;
  role: UseRole;
  alias?: string;
  caseless?: CaselessSort;
  receiver?: string;
  container?: string;
  /** The type whose code this is. */
  owner?: string;
}

export interface NameFacts extends Facts {
  definitions: FoundDefinition[];
  uses: FoundUse[];
  /** The other names under which the file passes the name on, of which `default` can be one. */
  exportedAs: string[];
  /** It passes something else on under the name. */
  exportsAlias: boolean;
  /** It assigns `module.exports`, so `require` gives its default export. */
  assignsExports: boolean;
  isGenerated: boolean;
}

export interface MapSymbol extends CodeSymbol, Pick<FileSymbol, 'depth' | 'isExported' | 'isDeclaration'> {
  isMember: boolean;
}

export interface MapFacts extends Facts {
  symbols: MapSymbol[];
  /** The distinct names in its code, separated by spaces. One that follows a `.`, `->` or `::` begins with a dot. */
  words: string;
}

/** Languages with the same rules for symbols are one family, and so are those that run on the JVM. */
export function familyOf(language: Language | undefined): string {
  return (language?.symbols ?? '').replace(/^(kotlin|scala)$/, 'java');
}

/** Whether another file's symbol can be used only through an import. Elsewhere a package or the whole program shares them. */
export function needsImports(family: string): boolean {
  return /^(script|python|rust|haskell|dart)$/.test(family);
}

/** Whether a method can be called by its bare name. */
export function hasImplicitReceiver(family: string): boolean {
  return !/^(script|python|rust|go|php|lua)$/.test(family);
}

export function isMember({ kind }: Pick<CodeSymbol, 'kind'>): boolean {
  return kind === 'method' || kind === 'field';
}

export function isCallable({ kind }: CodeSymbol): boolean {
  return kind === 'function' || kind === 'method' || kind === 'macro';
}

export function isValue({ kind }: Pick<CodeSymbol, 'kind'>): boolean {
  return kind === 'field' || kind === 'variable' || kind === 'constant';
}

/** A regular expression for a name as a whole word, in syntax that JavaScript and the search engine share. */
export function wordPattern(name: string): string {
  const escaped = name.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  return `${/^\w/.test(name) ? '\\b' : ''}${escaped}${/\w$/.test(name) ? '\\b' : ''}`;
}

/** Matches a script's default export, with its name as the first group. */
export const DEFAULT_EXPORT = String.raw`\b(?:export\s+default|module\.exports\s*=|export\s*=)\s*(?:async\s+|abstract\s+)?(?:function[\s*]+|class\s+)?(?:(?:React\.)?(?:memo|forwardRef)\()?([\w$]+)`;

/** Whatever a header defines, even as `static`, belongs to each file that includes it. */
export function isCHeader(path: string): boolean {
  return /\.(h|hh|hpp|hxx)$/.test(path);
}
