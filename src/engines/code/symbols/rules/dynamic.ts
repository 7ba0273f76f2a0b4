// The symbols of Ruby, PHP, Lua and the shell.
import type { SgNode } from '@ast-grep/napi';
import { spanOf } from '../../syntax/nodes.js';
import { follow, readShape, slice } from '../definitions.js';
import type { Found, Place, Reading, SymbolRules } from '../rule-types.js';
import { treeImports } from './imports.js';
import { firstOfEach, hasSuffix, headOf } from './shapes.js';

const HASH_COMMENT = /^#(?!!)/;

/** The span of a name without the quotes, the colon or the dollar sign that it is written with. */
function bareName(node: SgNode, text: string): Found['nameSpan'] {
  const { start, end } = spanOf(node);
  const [, before, name] = /^([:$'"]*)(.*?)['"]?$/s.exec(text.slice(start, end)) as RegExpExecArray;
  return { start: start + before.length, end: start + before.length + name.length };
}

/** A definition without braces, whose signature ends with its parameters or its name. */
function untilEnd(kind: Found['kind']): (place: Place) => Found[] {
  return (place) => {
    const [last] = follow(place.node, 'parameters|superclass|name');
    return readShape(place, { kind }).map((found) => ({ ...found, bodyStart: spanOf(last).end }));
  };
}

const RUBY_DEFINERS =
  /^(?:([cm]?attr(?:_reader|_writer|_accessor)?)|alias_method|define_method|define_singleton_method|scope)\b/;

function rubyCall(place: Place): Reading {
  const [definer, isAttribute] = RUBY_DEFINERS.exec(headOf(place)) ?? [];
  if (!definer) return undefined;
  const names = follow(place.node, 'arguments :simple_symbol*|:string*').slice(0, isAttribute ? undefined : 1);
  return names
    .map((name): Found => ({ kind: isAttribute ? 'field' : 'method', nameSpan: bareName(name, place.text) }))
    .filter(({ nameSpan }) => !slice(place.text, nameSpan).includes('#{'));
}

function rubyAssignment(place: Place): Reading {
  const [, name, maker] =
    /^((?:\p{Lu}[\p{L}\p{N}_]*(?:::)?)+)\s*=\s*((?:Struct|Class|Module)\.new|Data\.define|->|lambda\b|proc\b)?/u.exec(
      headOf(place),
    ) ?? [];
  if (!name) return undefined;
  const kind = !maker ? 'constant' : maker.includes('.') ? 'class' : 'function';
  return { kind, nameSpan: { start: place.start, end: place.start + name.length } };
}

export const RUBY: SymbolRules = {
  definitions: {
    module: untilEnd('module'),
    class: untilEnd('class'),
    method: (place) => untilEnd(place.parent ? 'method' : 'function')(place),
    singleton_method: untilEnd('method'),
    alias: ({ node, text }) => follow(node, 'name').map((name) => ({ kind: 'method', nameSpan: bareName(name, text) })),
    assignment: rubyAssignment,
    call: rubyCall,
  },
  only: { call: { has: { field: 'method', regex: '^([cm]?attr|alias_method|define_|scope$|require|load$)' } } },
  imports: {
    call(written) {
      const [, relative, module] = /^(?:require(_relative)?|load)[\s(]+['"]([^'"]+)['"]/.exec(written) ?? [];
      return module ? [{ module: relative && module[0] !== '.' ? `./${module}` : module }] : undefined;
    },
  },
  keywords: { kinds: { def: 'method', class: 'class', module: 'module' }, beforeName: 'self\\.' },
  qualifier: /::/,
  commentLine: HASH_COMMENT,
  calls: { call: 'method' },
  isPartOfWord: hasSuffix,
  prose: /^uninterpreted$/,
  // `%i[a b]` names methods as `:a` does.
  code: /^(?:bare|delimited)_symbol$/,
};

function phpNames(kind: Found['kind'], path: string, more?: Partial<Found>): (place: Place) => Found[] {
  return ({ node, text }) => follow(node, path).map((name) => ({ kind, nameSpan: bareName(name, text), ...more }));
}

const BEFORE_PHP_CLASS = /(?:\b(?:new|instanceof|insteadof)\s+|\buse\s+(?:[\w\\]+,\s*)*|#\[\s*)[\w\\]*$/i;

export const PHP: SymbolRules = {
  definitions: {
    namespace_definition: 'module',
    class_declaration: 'class',
    interface_declaration: 'interface',
    trait_declaration: 'interface',
    enum_declaration: 'enum',
    enum_case: 'constant',
    function_definition: 'function',
    method_declaration: { kind: 'method', needsBody: true },
    const_declaration: phpNames('constant', ':const_element* :name'),
    property_declaration: phpNames('field', ':property_element* name'),
    property_promotion_parameter: phpNames('field', 'name', { isMember: true }),
    assignment_expression: phpNames('function', 'left'),
    function_call_expression: phpNames('constant', 'arguments :argument :string|:encapsed_string'),
  },
  only: {
    assignment_expression: {
      all: [
        { has: { field: 'right', any: [{ kind: 'anonymous_function' }, { kind: 'arrow_function' }] } },
        { has: { field: 'left', kind: 'variable_name' } },
      ],
    },
    function_call_expression: { has: { field: 'function', regex: '^\\\\?define$' } },
  },
  imports: {
    namespace_use_declaration: (written) => treeImports(written.replace(/\b(?:use|function|const)\s+/gi, ''), '\\'),
  },
  keywords: {
    kinds: { function: 'function', class: 'class', interface: 'interface', trait: 'interface' },
    modifiers: 'public|protected|private|static|final|abstract|readonly',
  },
  commentLine: /^(?:\/\/|#)/,
  prose: /^text$/,
  code: /^(?:\w+_call|member_access|subscript)_expression$/,
  ignoresCase: true,
  caselessSort(before, after, role) {
    if (role === 'import')
      return /\bconst\s[^;]*$/i.test(before) ? undefined : /\bfunction\s[^;]*$/i.test(before) ? 'function' : 'type';
    if (before.endsWith('$')) return undefined;
    if (/(?:->|::)\s*$/.test(before)) return role === 'call' ? 'function' : undefined;
    if (role === 'type' || /^\s*::/.test(after) || BEFORE_PHP_CLASS.test(before)) return 'type';
    return role === 'call' ? 'function' : undefined;
  },
};

/** `name = function`, and at the top of a file any other value. */
function luaAssignment({ node, text, start, end, isLocal }: Place): Found[] {
  if (isLocal && !text.slice(start, end).includes('function')) return [];
  const values = follow(node, ':expression_list value*');
  return follow(node, ':variable_list name*').flatMap((target, index): Found | [] => {
    const parameters = values[index]?.is('function_definition') ? values[index].field('parameters') : undefined;
    const found = {
      kind: parameters ? 'function' : 'variable',
      bodyStart: parameters ? spanOf(parameters).end : undefined,
    } as const;
    if (!target.is('bracket_index_expression')) return { ...found, nameSpan: spanOf(target) };
    const [key] = follow(target, 'field');
    return key?.is('string') && parameters
      ? { ...found, nameSpan: bareName(key, text), container: target.field('table')?.text() }
      : [];
  });
}

export const LUA: SymbolRules = {
  definitions: {
    function_declaration: (place) => untilEnd(/^[^(]*:/.test(headOf(place)) ? 'method' : 'function')(place),
    assignment_statement: luaAssignment,
    field: ({ node, text }) =>
      follow(node, 'name').map((name) => {
        const [parameters] = follow(node, 'value parameters');
        return { kind: 'function', nameSpan: bareName(name, text), bodyStart: parameters && spanOf(parameters).end };
      }),
    function_definition: 'local',
  },
  only: { field: { has: { field: 'value', kind: 'function_definition' } } },
  imports: {
    assignment_statement(written) {
      const [, alias, module, name] =
        /^(\w+)\s*=\s*require[\s(]*['"]([^'"]+)['"][\s)]*(?:\.(\w+))?$/.exec(written) ?? [];
      return module ? [{ module, ...(name && { name }), ...(alias !== name && { alias }) }] : undefined;
    },
  },
  keywords: { kinds: { function: 'function' }, modifiers: 'local', beforeName: '[\\w.]+[.:]' },
  qualifier: /[.:]/,
  commentLine: /^--/,
  prefix: /\blocal[ \t]+$/,
  isExported: (_, head) => !head.startsWith('local'),
  calls: { function_call: 'name' },
  access: /(?:(?<!\.)\.|:)\s*$/,
};

export const SHELL: SymbolRules = {
  definitions: {
    function_definition: 'function',
    variable_assignment: (place) =>
      // `A=1 command` sets the variable for that command alone.
      place.isLocal || place.node.parent()?.is('command')
        ? undefined
        : readShape(place, { kind: 'variable', name: 'name name?' }),
    command({ text, start, end }) {
      const [head, name] = /^alias\s+([^\s=]+)(?==)/.exec(text.slice(start, end)) ?? [];
      return head
        ? { kind: 'macro', nameSpan: { start: start + head.length - name.length, end: start + head.length } }
        : undefined;
    },
  },
  only: { command: { has: { field: 'name', regex: '^(alias|source|\\.)$' } } },
  imports: {
    command(written) {
      const module = /^(?:source|\.)\s+("[^\n]*"|\S+)/.exec(written)?.[1];
      return module ? [{ module: module.replace(/["']/g, '') }] : undefined;
    },
  },
  keywords: { kinds: { function: 'function' }, line: /^([ \t]*)([\w:.+-]+)(?=[ \t]*\(\))/gm },
  commentLine: HASH_COMMENT,
  prefix: /\b(?:export|readonly|declare(?: -\w+)*)[ \t]+$/,
  finish: (found, text) => firstOfEach(found, ({ kind, nameSpan }) => kind === 'variable' && slice(text, nameSpan)),
  calls: { command: 'name' },
  // `trap 'clean_up' EXIT` runs its string.
  isUseInString: (text, { start }) =>
    /\b(?:trap|eval)[ \t]+['"][^'"\n]*$/.test(text.slice(Math.max(0, start - 200), start)),
  // `push-it` is another command than `push`, but `${a:-$push-1}` holds the variable.
  isPartOfWord: (text, { start, end }) =>
    !/[${]/.test(text[start - 1] ?? '') &&
    (/^-\w/.test(text.slice(end, end + 2)) || /\w-$/.test(text.slice(Math.max(0, start - 2), start))),
};
