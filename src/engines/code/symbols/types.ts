// What one file's syntax tree tells of its symbols. Lines count from 1.

export const SYMBOL_KINDS = [
  'function',
  'method',
  'class',
  'interface',
  'struct',
  'enum',
  'type',
  'module',
  'extension',
  'constant',
  'variable',
  'field',
  'macro',
  'table',
  'heading',
  'selector',
] as const;

/** An `extension` adds members to a type that is defined elsewhere, as Rust's `impl` does, and has that type's name. */
export type SymbolKind = (typeof SYMBOL_KINDS)[number];

export interface CodeSymbol {
  /** The bare name. */
  name: string;
  kind: SymbolKind;
  /** The name of the enclosing symbol, or of the type that a method belongs to. */
  container?: string;
  /** Decorators and annotations are included, and the doc comment is not. */
  startLine: number;
  endLine: number;
  /** The definition without its body, on one line. */
  signature: string;
}

/** A symbol with what ranking and display need. */
export interface FileSymbol extends CodeSymbol {
  /** How many of the file's symbols enclose it. */
  depth: number;
  nameLine: number;
  /** For a body that has the name of its macro, as `TEST(Stack, Grows) { … }` has: `Stack.Grows`. */
  title?: string;
  /** The first line of the comment above it. */
  docLine?: number;
  /** It is defined elsewhere: a prototype, an overload's signature, an abstract method or an extension. */
  isDeclaration: boolean;
  /** Other files can use it, by the language's rules or conventions. */
  isExported: boolean;
  /** It stands inside a function, other than one that only wraps a script. */
  isLocal: boolean;
}

export interface FileImport {
  /** As written, without quotes: `./a.js`, `os.path`, `linux/fs.h`, `std::io`. */
  module: string;
  /** The name in that module. It is `default` for a default import, `*` for all names, and absent for the module itself. */
  name?: string;
  /** The name in this file, if the import gives it another. */
  alias?: string;
  line: number;
}

export type UseRole = 'call' | 'import' | 'type' | 'other';

/** In PHP these ignore letter case, but a function never means a type. */
export type CaselessSort = 'function' | 'type';

export function caselessSortOf({ kind }: { kind: SymbolKind }): CaselessSort | undefined {
  return /^(?:function|method)$/.test(kind) ? 'function' : /^(?:class|interface|enum)$/.test(kind) ? 'type' : undefined;
}

export interface NameUse {
  lineNumber: number;
  /** From 1, in UTF-16 units. */
  column: number;
  /** The line without its line end. A very long one is cut to the part around the use. */
  line: string;
  role: UseRole;
  /** Set if the use is spelt with an import's alias. */
  alias?: string;
  /** Set if it has the name only in another letter case, which a variable or a constant may not. */
  caseless?: CaselessSort;
  /** What stands before the `.`, `->` or `::`. */
  receiver?: string;
  /** The index in `symbols` of the innermost symbol around it. A definition is not around its own name. */
  enclosing?: number;
  /** The index in `symbols` of the definition or declaration whose own name this is. */
  defines?: number;
}

export interface FileSymbols {
  /** Absent if none is known for the file. */
  language?: string;
  /** In source order, each before those inside it. */
  symbols: FileSymbol[];
  imports: FileImport[];
  /** In source order. Set if a name was asked for. */
  uses?: NameUse[];
  /** Why the file was not parsed, as a sentence that names it and has no full stop. The lists are then empty. */
  skipped?: string;
}
