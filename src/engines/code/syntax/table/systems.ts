// The languages that compile to machine code.
import { HEADER } from '../file-languages.js';
import { haskellFixities } from '../fixities.js';
import { rustGrouping, unrankedGrouping } from '../grouping-rules.js';
import { BRACED, type Language } from '../language.js';
import { declarationOrName, haskellStandIn, plainName } from '../stand-ins.js';
import { GO_RULES, RUST_RULES } from '../syntax-rules.js';

const C_FAMILY = {
  symbols: 'c',
  ...BRACED,
  // The packages choose `_`, which would make a variable of `_IOR` or `__GFP_ZERO`.
  sigil: '$',
  keywords: `auto break case const continue default do else enum extern for goto if register return sizeof static
      struct switch typedef union volatile while`,
  macros: 'bodies',
  falseErrors: 'often',
  // Outside a function, `free(p)` declares `p`.
  contexts: ['void _() { §; }', '§\n', 'void _() { §\n}', 'int _ = §;', 'int _[] = { § };'],
} as const;

export const SYSTEMS_LANGUAGES: readonly Language[] = [
  { name: 'h', extensions: ['h'], highlighting: 'c', ...C_FAMILY, variants: HEADER },
  {
    name: 'c',
    extensions: ['c', 'h'],
    shipped: { copyright: '2014 Max Brunsfeld' },
    ...C_FAMILY,
    kinds: {
      bodies: 'compound_statement initializer_list field_declaration_list enumerator_list concatenated_string',
      containers: '',
      strings: 'string_literal',
      comments: 'comment',
      imports: 'preproc_include',
    },
  },
  {
    name: 'cpp',
    extensions: ['cc', 'cpp', 'cxx', 'hh', 'hpp', 'hxx', 'ipp', 'tpp', 'cu', 'cuh', 'ino', 'h'],
    aliases: ['c++'],
    shipped: { copyright: '2014 Max Brunsfeld' },
    ...C_FAMILY,
    falseErrors: 'anywhere',
    standIn: declarationOrName,
    preferredContexts: [[/^catch\b/, 'void _() { try {} §\n}']],
    contexts: [...C_FAMILY.contexts, 'class _ { §\n};'],
    kinds: {
      bodies: `compound_statement initializer_list field_declaration_list enumerator_list concatenated_string
        declaration_list`,
      containers: 'field_declaration_list declaration_list',
      strings: 'string_literal raw_string_literal',
      comments: 'comment',
      imports: 'preproc_include',
    },
  },
  {
    name: 'go',
    symbols: 'go',
    extensions: ['go'],
    aliases: ['golang'],
    shipped: { copyright: '2014 Max Brunsfeld' },
    sigil: 'µ',
    ...BRACED,
    // Outside a function, `fmt.Println(x)` is a conversion to a type.
    contexts: ['func _() { §\n}', '§\n', 'var _ = T{ § }'],
    // Inside a function, `func (r R) M($A) *T { $B }` is a product of a conversion and a literal.
    preferredContexts: [[/^func\s*\([^()]*\)\s*[\w$]+\s*\(/, '§\n']],
    rules: GO_RULES,
    hasTypeOperators: true,
    keywords: `break case chan const continue default defer else fallthrough for func go goto if import interface map
      package range return select struct switch type var`,
    kinds: {
      bodies: `block composite_literal import_spec_list const_declaration var_declaration field_declaration_list
        interface_type expression_switch_statement type_switch_statement select_statement`,
      containers: 'interface_type',
      strings: 'raw_string_literal',
      comments: 'comment',
      imports: 'import_declaration',
    },
  },
  {
    name: 'rust',
    symbols: 'rust',
    extensions: ['rs'],
    shipped: { copyright: '2017 Maxim Sokolov' },
    sigil: 'µ',
    endings: BRACED.endings,
    hasTuples: true,
    macros: 'arguments',
    rules: RUST_RULES,
    needsParentheses: rustGrouping,
    keywords: `as break const continue else enum extern fn for if impl in let loop match mod move mut pub ref return
      static struct trait type unsafe use where while`,
    contexts: ['§', 'fn _f() { §\n}', 'type T = §;', 'fn _f() { match 0 { §\n} }'],
    kinds: {
      bodies: `block declaration_list field_declaration_list ordered_field_declaration_list enum_variant_list match_block
        array_expression tuple_expression struct_expression use_list macro_definition token_tree`,
      containers: 'impl_item trait_item mod_item foreign_mod_item',
      strings: 'string_literal raw_string_literal',
      comments: 'block_comment',
      imports: 'use_declaration extern_crate_declaration',
    },
  },
  {
    name: 'swift',
    symbols: 'swift',
    extensions: ['swift'],
    shipped: { copyright: '2021 alex-pinkus' },
    sigil: 'µ',
    ...BRACED,
    falseErrors: 'anywhere',
    standIn: plainName,
    misranked: {
      tight: ['call_expression', 'navigation_expression', 'postfix_expression'],
      loose: [
        'additive_expression',
        'multiplicative_expression',
        'prefix_expression',
        'comparison_expression',
        'equality_expression',
        'conjunction_expression',
        'disjunction_expression',
        'nil_coalescing_expression',
        'range_expression',
        'infix_expression',
      ],
      operand: 'first',
    },
    preferredContexts: [[/^catch\b/, 'do {} §']],
    contexts: ['func f() { §\n}', '§\n', 'class C { §\n}', 'switch x { §\n}'],
    needsParentheses: unrankedGrouping,
    kinds: {
      bodies: `function_body class_body enum_class_body protocol_body computed_property lambda_literal array_literal
        dictionary_literal`,
      containers: 'class_body enum_class_body protocol_body',
      strings: 'line_string_literal multi_line_string_literal raw_string_literal',
      comments: 'multiline_comment',
      imports: 'import_declaration',
    },
  },
  {
    name: 'haskell',
    symbols: 'haskell',
    extensions: ['hs'],
    shipped: { copyright: '2014 Max Brunsfeld' },
    sigil: 'µ',
    hazards: ['indentation'],
    falseErrors: 'often',
    // At the top level, `f x` is a splice, and has a node of its own.
    standIn: haskellStandIn,
    preferredContexts: [[/^(import|data|newtype|type|class|instance|module)\b/, '§\n']],
    contexts: ['x = §', '§\n', 'x = do §'],
    fixities: haskellFixities,
    needsParentheses: unrankedGrouping,
    kinds: {
      bodies: 'function bind do list fields exports import_list',
      containers: '',
      strings: 'string quasiquote',
      comments: 'comment haddock',
      imports: 'import',
    },
  },
];
