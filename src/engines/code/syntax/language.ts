// What an entry of the table of languages can say.
import type { ParserPlugin } from '@babel/parser';
import type { Variants } from './file-languages.js';
import type { Fixities } from './fixities.js';
import type { GroupingRule } from './grouping-rules.js';
import type { StandIn } from './stand-ins.js';
import type { SyntaxRule } from './syntax-rules.js';

export interface Language {
  /** Also the end of its grammar's package name, `@ast-grep/lang-NAME`. */
  name: string;
  /** Without the dot. Each is also a name for the language. Of two languages that list one, the first is inferred. */
  extensions: readonly string[];
  aliases?: readonly string[];
  /** Set if the grammar is compiled into `@ast-grep/napi`. */
  builtIn?: boolean;
  /** Set if the build puts the grammar in `dist/grammars`. Its package is then a development dependency. */
  shipped?: {
    /** Under the MIT licence. */
    copyright: string;
    /** The copyright of any parts under the Apache licence. */
    apache?: string;
    /** What follows `tree_sitter_` in the name of the library's function. Default: `name`. */
    symbol?: string;
  };
  /** Set if it has no grammar of its own, and each file is read with another's. See `parseFile`. */
  variants?: Variants;
  /** Shiki's name for the language. Default: `name`. */
  highlighting?: string;
  /** What the grammar takes in a name in place of a variable's `$`. Default: what an installed package says, or `$`. */
  sigil?: string;
  /** Code around a pattern, at `§`, in the order to try. The first in which it is valid decides what it means. */
  contexts?: readonly string[];
  /** The context for patterns of a certain shape, to which an earlier one would give another meaning. */
  preferredContexts?: readonly (readonly [shape: RegExp, context: string])[];
  /** Set if a variable cannot be spelt with `sigil` wherever it may stand. */
  standIn?: StandIn;
  /** Kinds of node that continue the sibling before them, as a call's arguments do in Dart's grammar. */
  suffixes?: readonly string[];
  /** The grammar lets the `tight` kinds take a whole `loose` operation as their first or last child, and not just its operand. */
  misranked?: { tight: readonly string[]; loose: readonly string[]; operand: 'first' | 'last' };
  /** Set if the grammar gives all operators one precedence. */
  fixities?: Fixities;
  /** What completes the head of a statement, such as `class $A`, which can be a pattern too. */
  endings?: readonly string[];
  /** `'a'` and `"a"` are the same string. */
  quotesAreAlike?: boolean;
  /** A dialect with its own grammar, whose files count as this language's. */
  includes?: string;
  /** Shapes of text on which the grammar aborts or takes quadratic time. */
  hazards?: readonly Hazard[];
  /** The kinds of node that an outline folds. Default: `COMMON_KINDS`. */
  kinds?: NodeKinds;
  /** The first line of a body that holds signatures, where its kind does not tell. */
  opensContainer?: RegExp;
  /** The key of its rules in `symbols/rules/table.ts`, which only a helper process loads. */
  symbols?: string;
  /** Reserved words, which the grammar reads as names wherever the keyword would not fit. */
  keywords?: string;
  /** The language's other rules that the grammar does not enforce. New code is checked against them. */
  rules?: readonly SyntaxRule[];
  /** Where the grammar groups operators in another way than the language does. */
  needsParentheses?: GroupingRule;
  /** Set if operators and parentheses work only inside these kinds of node. */
  operatorsIn?: RegExp;
  /** Types have operators, as in `A | B`, and can stand in parentheses. */
  hasTypeOperators?: boolean;
  /** Set if Babel's parser, with these plugins, checks new code. */
  babelPlugins?: readonly ParserPlugin[];
  /**
   * Set if the grammar rejects valid code: `often`, as with macros; `anywhere` if it lacks everyday syntax, so that even
   * in a file that it could read only uneven brackets show a mistake; or `mostly` if its errors mean nothing.
   */
  falseErrors?: 'often' | 'anywhere' | 'mostly';
  /** Text whose brackets need not come in pairs. */
  unpaired?: RegExp;
  /** `(a,)` is a tuple and `(a)` is not. */
  hasTuples?: boolean;
  /** The part of a macro that the grammar does not parse: the body of a `#define`, or the arguments of a call. */
  macros?: 'bodies' | 'arguments';
  /** The extensions of other files that hold code in this language, which a search reports as not parsed. */
  embeddedIn?: readonly string[];
  /** It is data or prose, so a search for code does not mention its files when the grammar is missing. */
  isData?: boolean;
}

export type Hazard = 'indentation' | 'markers' | 'commentRuns' | 'openTags' | 'openComments' | 'openMarkupComments';

/** Names of syntax nodes, separated by spaces. */
export interface NodeKinds {
  /** Bodies and literals, which an outline folds. */
  bodies: string;
  /** Declarations whose body holds signatures, or such bodies themselves. */
  containers: string;
  /** An outline folds these too, and a rewrite never indents inside them. */
  strings: string;
  comments: string;
  imports: string;
  /** In prose, an outline folds the text between these. */
  headings?: string;
}

/** For an installed grammar without an entry: the names that grammars tend to use. Those that a grammar lacks are passed over. */
export const COMMON_KINDS: NodeKinds = {
  bodies: `block body_statement compound_statement statement_block function_body class_body enum_class_body do_block
    template_body declaration_list field_declaration_list enumerator_list initializer_list array object hash
    array_literal array_creation_expression dictionary_literal table_constructor block_mapping block_sequence`,
  containers: `class module class_declaration class_definition class_specifier interface_declaration trait_declaration
    object_definition namespace_definition namespace_declaration linkage_specification`,
  strings: `string string_literal raw_string raw_string_literal verbatim_string_literal multi_line_string_literal
    encapsed_string heredoc heredoc_body nowdoc block_scalar`,
  comments: 'comment block_comment multiline_comment',
  imports: 'preproc_include using_directive import_declaration import_header namespace_use_declaration',
};

/** What the languages with C's braces and comments share. */
export const BRACED = {
  endings: [';', ' {}', '() {}', ' a;', ' "a"'],
  hazards: ['openComments'],
  unpaired: /\/\*[\s\S]*?(?:\*\/|$)|\/\/.*|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n]){0,200}'/g,
} as const;
