// How a language's rules describe its definitions, imports and uses.
import type { SgNode } from '@ast-grep/napi';
import type { Span } from '../syntax/nodes.js';
import type { CaselessSort, FileImport, SymbolKind, UseRole } from './types.js';

/** A node that a rule is asked about. */
export interface Place extends Span {
  node: SgNode;
  /** The text that was parsed. */
  text: string;
  /** The innermost definition around it. */
  parent?: Definition;
  /** It is inside a function, where variables are not symbols. */
  isLocal: boolean;
}

/** A definition as a rule reports it. Its span is the node's unless it gives another. */
export interface Found extends Partial<Span> {
  kind: SymbolKind;
  nameSpan: Span;
  /** Default: the text of `nameSpan`. */
  name?: string;
  /** Default: the enclosing definition's name. */
  container?: string;
  /** Where the signature ends. Default: at the end of its first line that closes all brackets. */
  bodyStart?: number;
  isDeclaration?: boolean;
  isExported?: boolean;
  /** A field that a constructor defines. It belongs to the constructor's class. */
  isMember?: boolean;
  /** It counts only if the file defines its container. */
  needsContainer?: boolean;
  /** A value that is a symbol even inside a function. */
  isKept?: boolean;
  /** What it holds is as if it stood outside: a function that only wraps a script, or Kotlin's companion object. */
  isWrapper?: boolean;
  /** Default: by its place in the tree. */
  isLocal?: boolean;
  /** It has no container, wherever it stands, as a `#define` has none. */
  isFree?: boolean;
  /** Its name is a use of another symbol, as that of the macro in `TEST(Stack, Grows) { … }` is. */
  namesOther?: boolean;
  /** What such a macro's arguments call it: `Stack.Grows`. */
  title?: string;
  /** It was read from the text, and counts only if it is not in a comment or a string. */
  isGuess?: boolean;
  /** Where else it writes its own name, as each equation of a function in Haskell does. */
  otherNames?: number[];
  /** It is from a later branch of an `#if`, so it is not inside an earlier one's head that shares its body. */
  isAlternative?: boolean;
}

export interface Definition extends Found {
  name: string;
  start: number;
  end: number;
  parent?: Definition;
  isLocal: boolean;
}

/**
 * A way from a node to others, in steps that spaces separate. A step is a field, `:kind` for the first child of that
 * kind, or either with `*` after it for all. `|` separates steps to try in turn, and a step with `?` may be missing.
 */
export type NodePath = string;

export interface DefinitionShape {
  kind: SymbolKind;
  /** Default: `name`. */
  name?: NodePath;
  /** Default: `body`. */
  body?: NodePath;
  /** Without a body it is only a declaration. */
  needsBody?: boolean;
  /** Other kinds, by a word that stands before the name. */
  kindByWord?: Record<string, SymbolKind>;
}

/** `local` marks a function without a name, or another place whose variables are not symbols. */
export type Reading = Found | Found[] | 'local' | undefined;
export type DefinitionRule = SymbolKind | 'local' | DefinitionShape | ((place: Place) => Reading);

export type Imported = Omit<FileImport, 'line'>;

export interface ImportStatement extends Span {
  imported: Imported[];
  /** It names a file, so its words are not uses. */
  isProse?: boolean;
}

/** What a scanner reads from a text. */
export interface Scanned {
  definitions: (Found & Span)[];
  imports: ImportStatement[];
  /** The comments and strings, in order. */
  prose: Span[];
}

/** How definitions start, for code that the grammar cannot parse. The strings are regular expressions. */
export interface Keywords {
  kinds: Record<string, SymbolKind>;
  /** A word that may stand before the keyword. */
  modifiers?: string;
  /** What may stand between the keyword and the name. */
  beforeName?: string;
  /** A line's start up to the name of a function that has no keyword. Its groups are the indentation and the name. */
  line?: RegExp;
}

export interface SymbolRules {
  /** By the kind of node. */
  definitions?: Record<string, DefinitionRule>;
  /** By the kind of node. Each reads the node's text, and returns nothing if it is no import. */
  imports?: Record<string, (written: string) => Imported[] | undefined>;
  /** For a kind that is too common to read every node of: an ast-grep rule that a node must pass too. */
  only?: Record<string, object>;
  /** For a kind that few files need: what a file's text must match for such nodes to be looked at. */
  onlyInFiles?: Record<string, RegExp>;
  /** Reads the text in place of the grammar. */
  scan?(text: string): Scanned;
  /** Blanks what the grammar would stumble over. Positions must stay as they are. */
  prepare?(text: string): string;
  keywords?: Keywords;
  /** Changes the definitions, which are in source order. */
  finish?(definitions: Definition[], text: string): Definition[];
  /** Splits a name such as `Stack::push` into its container and the bare name. */
  qualifier?: RegExp;

  /** A line of a comment, or of something else that belongs to the definition below. Default: `//`. */
  commentLine?: RegExp;
  /** How the first line of a comment of several lines starts, and how its last ends. Default: C's. */
  blockComment?: { opens: RegExp; closes: string };
  /** Words before a definition's node that belong to its signature. It must end with `$`. */
  prefix?: RegExp;
  /** `head` is the signature up to the name. Default: unless that says `private`. */
  isExported?(definition: Definition, head: string, text: string): boolean;

  /** Calls that need no parentheses: for a kind of node, the path to the name that it calls. */
  calls?: Record<string, NodePath>;
  /** The operator before a member, at the end of a text. Default: `.`, `->` or `::`. */
  access?: RegExp;
  /** The kinds of node that are a type's name, and the fields that hold one, where `type` is not in the kind's name. */
  typeKinds?: RegExp;
  typeFields?: NodePath;
  /** The end of a text after which a name is part of a type, although it may look like a call. */
  beforeType?: RegExp;
  /** The kinds of node, besides comments and strings, whose words are not code. */
  prose?: RegExp;
  /** The kinds of node, besides interpolations, that are code inside a string. */
  code?: RegExp;
  /** Whether a word in a string is a use all the same. `kinds` are those of the nodes around it, innermost first. */
  isUseInString?(text: string, word: Span, kinds: string[]): boolean;
  /** The characters of a name besides letters, digits and `_`, as in a regular expression's class. */
  nameCharacters?: string;
  /** For a character that is part of a name only in some places. */
  isPartOfWord?(text: string, word: Span): boolean;
  ignoresCase?: boolean;
  /** Where only the names of functions and types ignore case: which of them a use is, if any. */
  caselessSort?(before: string, after: string, role: UseRole): CaselessSort | undefined;
}
