// The languages of the JVM, .NET and Dart.
import { scalaFixities } from '../fixities.js';
import { unrankedGrouping } from '../grouping-rules.js';
import { BRACED, type Language } from '../language.js';
import { declarationOrName, plainName } from '../stand-ins.js';
import { JAVA_RULES } from '../syntax-rules.js';

export const MANAGED_LANGUAGES: readonly Language[] = [
  {
    name: 'java',
    symbols: 'java',
    extensions: ['java'],
    shipped: { copyright: '2017 Ayman Nadeem' },
    ...BRACED,
    contexts: ['§', 'class C { void f() { §; } }', 'try {} §', 'class C { §\n}', '§ class C {}'],
    rules: JAVA_RULES,
    keywords: `abstract assert boolean break byte case catch char class const continue default do double else enum
      extends final finally float for goto if implements import instanceof int interface long native new
      package private protected public return short static switch synchronized throw throws transient try
      void volatile while`,
    kinds: {
      bodies: `block constructor_body class_body interface_body enum_body annotation_type_body switch_block
        array_initializer`,
      containers: 'class_declaration interface_declaration enum_declaration record_declaration',
      strings: 'string_literal',
      comments: 'block_comment',
      imports: 'import_declaration',
    },
  },
  {
    name: 'kotlin',
    symbols: 'kotlin',
    extensions: ['kt', 'kts'],
    shipped: { copyright: '2019 fwcd' },
    sigil: 'µ',
    ...BRACED,
    falseErrors: 'anywhere',
    standIn: plainName,
    misranked: {
      tight: ['prefix_expression'],
      loose: [
        'additive_expression',
        'multiplicative_expression',
        'comparison_expression',
        'equality_expression',
        'conjunction_expression',
        'disjunction_expression',
        'elvis_expression',
        'range_expression',
        'infix_expression',
        'check_expression',
        'as_expression',
      ],
      operand: 'last',
    },
    preferredContexts: [[/^(catch|finally)\b/, 'try {} §\n']],
    contexts: ['§\n', 'class C {\n§\n}', 'when {\n§\n}'],
    needsParentheses: unrankedGrouping,
    kinds: {
      bodies: `function_body class_body enum_class_body lambda_literal anonymous_initializer secondary_constructor
        when_expression`,
      containers: 'class_body enum_class_body',
      strings: 'string_literal',
      comments: 'multiline_comment',
      imports: 'import_header',
    },
  },
  {
    name: 'scala',
    symbols: 'scala',
    extensions: ['scala', 'sc', 'sbt'],
    shipped: { copyright: '2018 Max Brunsfeld and GitHub' },
    hazards: ['indentation', 'openComments'],
    endings: [' {}', ' = a'],
    falseErrors: 'often',
    contexts: ['§', 'def f = { §\n}', 'x match { §\n}'],
    fixities: scalaFixities,
    standIn: plainName,
    needsParentheses: unrankedGrouping,
    kinds: {
      bodies: 'block indented_block template_body enum_body case_block',
      containers: 'template_body enum_body',
      strings: 'string interpolated_string',
      comments: 'block_comment',
      imports: 'import_declaration',
    },
  },
  {
    name: 'csharp',
    symbols: 'csharp',
    extensions: ['cs'],
    aliases: ['c#'],
    shipped: { copyright: '2014-2023 Max Brunsfeld, Damien Guard, Amaan Qureshi, and contributors', symbol: 'c_sharp' },
    sigil: 'µ',
    ...BRACED,
    falseErrors: 'anywhere',
    standIn: declarationOrName,
    preferredContexts: [
      [/^(catch|finally)\b/, 'try {} §'],
      [/^(using [^(=]*$|(namespace|class|struct|interface|enum|record)\b)/, '§'],
      [/^\[.*\]$/, '§ class C {}'],
      // Inside a method, these would be local functions and variables.
      [
        /^(public|private|protected|internal|static|override|virtual|abstract)\b|^(?!new |else |await )(?:[\w$<>[\]?,.]+ ){1,4}[\w$<>]+\([^()]*\)\s*(\{|=>)/,
        'class C { §\n}',
      ],
    ],
    contexts: ['class C { void F() { §; } }', 'var _ = §;', 'class C { §\n}', '§'],
    kinds: {
      bodies: `block declaration_list enum_member_declaration_list accessor_list initializer_expression switch_body
        switch_expression arrow_expression_clause`,
      containers: 'declaration_list',
      strings: 'string_literal verbatim_string_literal raw_string_literal interpolated_string_expression',
      comments: 'comment',
      imports: 'using_directive',
    },
  },
  {
    name: 'dart',
    symbols: 'dart',
    extensions: ['dart'],
    shipped: { copyright: '2020-2022 UserNobody14 and others' },
    ...BRACED,
    falseErrors: 'anywhere',
    standIn: declarationOrName,
    suffixes: ['selector', 'function_body'],
    // Inside a function, a function's declaration has nodes of its own.
    preferredContexts: [
      [/^(class|mixin|enum|extension) |^(?!else )[\w$<>?,]+ [\w$]+\([^()]*\)\s*(async\s*)?(\{|=>)/, '§'],
    ],
    contexts: ['void f() { §; }', 'void f() { §\n}', '§', 'class C { §\n}'],
    kinds: {
      bodies: 'block class_body enum_body extension_body switch_block list_literal set_or_map_literal',
      containers: 'class_body extension_body',
      strings: 'string_literal',
      comments: 'comment documentation_comment',
      imports: 'import_or_export',
    },
  },
];
