// The symbols of JavaScript and TypeScript.
import type { SgNode } from '@ast-grep/napi';
import { type Span, spanOf } from '../../syntax/nodes.js';
import { follow, isType, readShape, slice } from '../definitions.js';
import type { Definition, DefinitionShape, Found, Imported, Place, Reading, SymbolRules } from '../rule-types.js';
import type { SymbolKind } from '../types.js';
import { namesFrom, withoutComments } from './imports.js';
import { firstOfEach, withoutRepeatedFields } from './shapes.js';

const FUNCTION_KINDS = ['arrow_function', 'function_expression', 'generator_function'];
const WRAPPING_KINDS = ['parenthesized_expression', 'as_expression', 'satisfies_expression', 'assignment_expression'];
/** What follows a function that is called where it stands. */
const CALLED_AT_ONCE = /^\s*\)?\s*(?:\.call|\.apply)?\(/;
/** Calls that return a function like the one that they are given. */
const RETURNS_FUNCTION = /^(?:\w+\.)?(?:memo|forwardRef|useCallback|debounce|throttle|memoize|once|observer)\b/;
const REQUIRE = /^(\{[^{}]*\}|[\w$]+)\s*=\s*(?:require|await\s+import)\(\s*['"]([^'"]+)['"]\s*\)(?:\.([\w$]+))?$/;
/** The target of an assignment: a path, and then a name, a string in brackets, or a symbol such as `[Symbol.iterator]`. */
const TARGET =
  /^((?:[\p{L}\p{N}_$]+\.)*)(?:(#?[\p{L}\p{N}_$]+)|([\p{L}\p{N}_$]+)(?:\[['"]([\p{L}\p{N}_$]+)['"]\]|(\[(?:Symbol|util\.inspect)\.\w+\])))\s*=/u;
const DEFINES_PROPERTY =
  /^(?:Object\.defineProperty\(\s*([\w$.]+),|([\w$.]+)\.__defineGetter__\()\s*['"]([^'"\n]+)(?=['"])/;
/** A test of the text that spares reading most local variables. */
const MAY_BE_FUNCTION = /=>|\bfunction\b|\bclass\b/;
const MAY_HOLD_FUNCTION = /=>|\bfunction\b|\bclass\b|\)[^()\n]{0,100}\{/;

/** What a value makes of the name that it is assigned to, if it is a function or a class. */
function callable(value: SgNode | null | undefined, text: string): Pick<Found, 'kind' | 'bodyStart'> | undefined {
  if (!value) return undefined;
  const kind = value.kind() as string;
  if (WRAPPING_KINDS.includes(kind)) return callable(value.field('right') ?? value.namedChildren()[0], text);
  if (kind === 'call_expression') {
    const { start } = spanOf(value);
    if (!RETURNS_FUNCTION.test(text.slice(start, start + 40))) return undefined;
    return callable(value.field('arguments')?.namedChildren()[0], text);
  }
  if (kind !== 'class' && !FUNCTION_KINDS.includes(kind)) return undefined;
  const body = value.field('body');
  return { kind: kind === 'class' ? kind : 'function', bodyStart: body ? spanOf(body).start : undefined };
}

/** An object with methods is their container, wherever it stands. */
function holdsMethods(value: SgNode | null): boolean {
  const isMethod = (member: SgNode): boolean =>
    member.is('method_definition') || FUNCTION_KINDS.includes(member.field('value')?.kind() as string);
  return value?.is('object') === true && (value as SgNode).namedChildren().some(isMethod);
}

function variable({ node, text, start, end, isLocal }: Place): Reading {
  if (isLocal && !MAY_HOLD_FUNCTION.test(text.slice(start, end))) return undefined;
  const name = node.field('name') as SgNode;
  const found = callable(node.field('value'), text);
  if (found && name.is('identifier')) return { ...found, nameSpan: spanOf(name) };
  if (isLocal)
    return holdsMethods(node.field('value')) ? { kind: 'constant', nameSpan: spanOf(name), isKept: true } : undefined;
  const declaration = spanOf(node.parent() as SgNode).start;
  const kind = text.startsWith('const', declaration) ? 'constant' : 'variable';
  return boundNames(name).map((bound) => ({ kind, nameSpan: spanOf(bound) }));
}

function boundNames(pattern: SgNode): SgNode[] {
  const kind = pattern.kind() as string;
  if (kind === 'identifier' || kind === 'shorthand_property_identifier_pattern') return [pattern];
  const inner = follow(pattern, 'value|left');
  return (inner.length > 0 ? inner : pattern.namedChildren()).flatMap(boundNames);
}

/** `a.b = function () {}`, `A.prototype.b = …` and `exports.b = …`. */
function assignment({ node, text, start, end, parent, isLocal }: Place): Reading {
  const target = TARGET.exec(text.slice(start, Math.min(end, start + 200)));
  if (!target) return undefined;
  const [written, outer, plain, indexed, quoted, symbol] = target;
  const [path, name] = [indexed ? `${outer}${indexed}.` : outer, plain ?? quoted ?? symbol];
  const nameStart = start + written.lastIndexOf(name);
  const nameSpan = { start: nameStart, end: nameStart + name.length };
  if (path + name === 'module.exports') return undefined;
  const isExport = /^(?:module\.)?exports\.$/.test(path);
  const found = MAY_BE_FUNCTION.test(text.slice(start, end)) ? callable(node.field('right'), text) : undefined;
  if (isExport) {
    // `exports.a = a` only exports what is defined elsewhere.
    const isPassedOn =
      !symbol && new RegExp(`(?:[=.]\\s*${name.replaceAll('$', '\\$')}|void 0)$`).test(text.slice(start, end));
    if (!found && (isPassedOn || isLocal)) return undefined;
    return { kind: 'constant', ...found, nameSpan, isExported: true };
  }
  // Before classes, a constructor was a function whose name has a capital.
  const oldClass =
    path === 'this.' && parent?.kind === 'function' && /^[A-Z]/.test(parent.name) ? parent.name : undefined;
  const named = {
    name,
    nameSpan,
    container: oldClass ?? ownerIn(path),
    isExported: path !== '' || undefined,
    isMember: path === 'this.' && (parent?.name === 'constructor' || oldClass !== undefined),
  };
  if (found) return { ...found, ...named, kind: path && found.kind === 'function' ? 'method' : found.kind };
  if (named.isMember || (path.endsWith('.prototype.') && !(isLocal && name === 'constructor')))
    return { ...named, kind: 'field', isKept: true };
  const isObject = MAY_HOLD_FUNCTION.test(text.slice(start, end)) && holdsMethods(node.field('right'));
  // The methods in `A.prototype = { … }` are A's.
  if (isObject) return { ...named, kind: 'variable', isKept: true, isWrapper: name === 'prototype' };
  const isStatic = /^[A-Z][\w$]*\.$/.test(path) && name !== 'prototype' && !isLocal;
  return isStatic ? { ...named, kind: 'field', needsContainer: true } : undefined;
}

function ownerIn(path: string): string | undefined {
  return path.split('.').findLast((part) => part !== '' && part !== 'prototype' && part !== 'this');
}

/** `A.prototype.b;`, which is there to carry the comment of a field that is set elsewhere. */
function documentedField({ text, start, end }: Place): Reading {
  const [, path = '', name = ''] = /^(.*\.)([\w$]+)/.exec(text.slice(start, end)) ?? [];
  const nameSpan = { start: start + path.length, end: start + path.length + name.length };
  return { kind: 'field', nameSpan, container: ownerIn(path), isExported: true };
}

/** `Object.defineProperty(A.prototype, 'b', …)`. On `exports` it only passes on what is defined elsewhere. */
function definedProperty({ text, start, end, parent, isLocal }: Place): Reading {
  const [written, given, receiver, name] = DEFINES_PROPERTY.exec(text.slice(start, Math.min(end, start + 200))) ?? [];
  const container = written && ownerIn(given ?? receiver);
  if (!written || container === 'exports') return undefined;
  // In a function, any other object is one of its values.
  if (isLocal && !/^this$|^[A-Z][\w$]*$|\.prototype$/.test(given ?? receiver)) return undefined;
  const nameSpan = { start: start + written.length - name.length, end: start + written.length };
  const isMember = given === 'this' && parent?.kind === 'method';
  return { kind: 'field', name, nameSpan, container, isKept: true, isExported: true, isMember };
}

/** Leaves out what is assigned again, or to another file's class, as `Error.stackTraceLimit` is. */
function withoutReassignments(definitions: Definition[]): Definition[] {
  const names = new Set<string | undefined>(definitions.map(({ name }) => name));
  const own = definitions.filter(({ needsContainer, container }) => !needsContainer || names.has(container));
  return firstOfEach(
    withoutRepeatedFields(own),
    ({ kind, name, container, isMember, needsContainer }) =>
      kind === 'field' && container && (isMember || needsContainer) && `${isMember} ${container} ${name}`,
  );
}

/** The span of a member's name, without quotes, or the brackets around them. */
function keyOf(node: SgNode, text: string): Span | undefined {
  const key = follow(node, 'name|key|property').at(0);
  if (!key) return undefined;
  const { start, end } = spanOf(key);
  const marks = /^['"]|^\[(['"])(?=[\w$]+\1\]$)/.exec(text.slice(start, end))?.[0].length ?? 0;
  return { start: start + marks, end: end - marks };
}

/** A member of a class, a type or an object. One that holds a function is a method. */
function member(otherwise?: SymbolKind): (place: Place) => Reading {
  return ({ node, text, start, end }) => {
    const mayBeFunction = MAY_BE_FUNCTION.test(text.slice(start, end));
    const found = mayBeFunction ? callable(node.field('value'), text) : undefined;
    const isObject = !otherwise && !found && holdsMethods(node.field('value'));
    const kind = found?.kind === 'function' ? 'method' : (found?.kind ?? (isObject ? 'field' : otherwise));
    const nameSpan = kind && keyOf(node, text);
    return nameSpan && { kind, nameSpan, bodyStart: found?.bodyStart, isKept: isObject };
  };
}

function method({ node, text, start }: Place): Reading {
  const nameSpan = keyOf(node, text);
  const body = node.field('body');
  // TypeScript's grammar puts a method's decorators beside it.
  let first = start;
  if (/[\w)]\s*$/.test(text.slice(Math.max(0, start - 40), start))) {
    for (let above = node.prev(); above?.is('decorator'); above = above.prev()) first = spanOf(above).start;
  }
  const bodyStart = body ? spanOf(body).start : undefined;
  return nameSpan && { kind: 'method', nameSpan, start: first, bodyStart, isDeclaration: !body };
}

/** Members of a type that is written in place, as a parameter's may be, are not symbols. */
function ofNamedType(rule: (place: Place) => Reading): (place: Place) => Reading {
  return (place) => (isType(place.parent) && place.start >= (place.parent?.bodyStart ?? 0) ? rule(place) : undefined);
}

/** A function as a value. It is a symbol if it has a name of its own, and hides its variables unless it wraps a script. */
function functionValue(place: Place): Reading {
  const { node, text, start, end, parent, isLocal } = place;
  const ownName = /^(?:async\s+)?function\b[\s*]*([\p{L}\p{N}_$]+)/u.exec(text.slice(start, start + 200))?.[1];
  const isAssigned = parent && parent.end - end < 3 && (parent.bodyStart ?? -1) > start;
  if (isAssigned ? (ownName ?? parent.name) === parent.name : !isLocal && !ownName && isWrapper(place))
    return undefined;
  if (ownName)
    return readShape(place, { kind: 'function' }).map((found) => ({
      ...found,
      isWrapper: !isLocal && isWrapper(place),
    }));
  return isLocal ? undefined : (defaultExport(place, callable(node, text)) ?? 'local');
}

/** A function that is called where it stands, or a module's factory, which fills most of the file. */
function isWrapper({ text, start, end }: Place): boolean {
  if (CALLED_AT_ONCE.test(text.slice(end, end + 20))) return true;
  const before = text.slice(Math.max(0, start - 200), start);
  return (end - start) * 2 > text.length && /(?:\}\s*\)?\s*\(|\bdefine\()[^{}]*$/.test(before);
}

function defaultExport({ text, start }: Place, found: ReturnType<typeof callable>): Found | undefined {
  const exported = /\b(?:export\s+(default)|module\.(exports)\s*=)\s*$/d.exec(
    text.slice(Math.max(0, start - 40), start),
  );
  if (!exported || !found) return undefined;
  const offset = Math.max(0, start - 40);
  const [from, to] = exported.indices?.[1] ?? exported.indices?.[2] ?? [0, 0];
  const nameSpan = { start: offset + from, end: offset + to };
  return { ...found, nameSpan, name: 'default', start: offset + exported.index, isExported: true };
}

function classValue(place: Place): Reading {
  if (place.parent?.kind === 'class' && (place.parent.bodyStart ?? -1) > place.start) return undefined;
  const named = readShape(place, { kind: 'class' });
  return named.length > 0 ? named : defaultExport(place, callable(place.node, place.text));
}

function declared(shape: DefinitionShape): (place: Place) => Found[] {
  return (place) => {
    // The decorators of an exported class belong to the export.
    const wrapper = shape.kind === 'class' ? place.node.parent() : undefined;
    const start = wrapper?.is('export_statement') ? spanOf(wrapper).start : place.start;
    return readShape(place, shape).map((found) => {
      const name = slice(place.text, found.nameSpan).replace(/^['"]|['"]$/g, '');
      return { ...found, start, name };
    });
  };
}

function importStatement(statement: string): Imported[] | undefined {
  if (!/^(?:import\b|export\s*(?:type\s*)?[{*])/.test(statement)) return undefined;
  const written = withoutComments(statement);
  const [, clause, module] =
    /^\w+\s*(?:type\s+(?!from\b))?((?:\{[^}]*\}|[^'"{])*?)(?:from|=\s*require\()?\s*['"](.*?)['"]/s.exec(written) ?? [];
  if (module === undefined) return undefined;
  const imported = namesFrom(module, /\{(.*)\}/s.exec(clause)?.[1].replace(/\btype\s+(?!as\b)/g, '') ?? '');
  const whole = /\*\s*(?:as\s+([\w$]+))?/.exec(clause);
  if (whole) imported.push(whole[1] ? { module, alias: whole[1] } : { module, name: '*' });
  const alias = /^[\p{L}\p{N}_$]+/u.exec(clause)?.[0];
  if (alias) imported.unshift({ module, name: 'default', alias });
  return imported.length > 0 ? imported : [{ module }];
}

function required(written: string): Imported[] | undefined {
  const [, target, module, name] = REQUIRE.exec(written) ?? [];
  if (!module) return undefined;
  if (target[0] === '{') return namesFrom(module, withoutComments(target.slice(1, -1)), /\s*:\s*/);
  return [{ module, ...(name && { name }), ...(name !== target && { alias: target }) }];
}

let listed = { text: '', names: new Set<string>(), isModule: false };

/** The names that a file exports apart from their definitions, as in `export { a }` and `module.exports = { a }`. */
function exportsOf(text: string): typeof listed {
  if (listed.text === text) return listed;
  const lists = text.match(
    /\bexport\s*(?:type\s*)?\{[^}]*|\bexport\s*(?:default|=).*|\bexports(?:\.\w+)?\s*=\s*(?:\{[^}]*|.*)/g,
  );
  const names = new Set(lists?.join(' ').match(/[\p{L}\p{N}_$]+/gu));
  listed = { text, names, isModule: lists !== null || /^(?:import|export)\b/m.test(text) };
  return listed;
}

function isExported({ name, parent }: Definition, head: string, text: string): boolean {
  if (parent && parent.kind !== 'module') return !name.startsWith('#') && !/\bprivate\b/.test(head);
  return /\b(?:export|declare)\b/.test(head) || !exportsOf(text).isModule || exportsOf(text).names.has(name);
}

export const SCRIPT: SymbolRules = {
  definitions: {
    function_declaration: 'function',
    generator_function_declaration: 'function',
    function_signature: { kind: 'function', needsBody: true },
    class_declaration: declared({ kind: 'class' }),
    abstract_class_declaration: declared({ kind: 'class' }),
    class: classValue,
    interface_declaration: 'interface',
    type_alias_declaration: 'type',
    enum_declaration: 'enum',
    enum_body: ({ node, text }) =>
      node.namedChildren().flatMap((child): Found | [] => {
        if (child.is('comment')) return [];
        return { kind: 'constant', nameSpan: keyOf(child, text) ?? spanOf(child), ...spanOf(child) };
      }),
    internal_module: 'module',
    module: declared({ kind: 'module' }),
    method_definition: method,
    abstract_method_signature: method,
    method_signature: ofNamedType(method),
    property_signature: ofNamedType(member('field')),
    public_field_definition: member('field'),
    field_definition: member('field'),
    required_parameter: (place) =>
      readShape({ ...place, isLocal: false }, { kind: 'field', name: 'pattern' }).map((found) => ({
        ...found,
        isMember: true,
      })),
    pair: member(),
    variable_declarator: variable,
    assignment_expression: assignment,
    expression_statement: documentedField,
    call_expression: definedProperty,
    class_static_block: 'local',
    for_statement: 'local',
    for_in_statement: 'local',
    ...Object.fromEntries(FUNCTION_KINDS.map((kind) => [kind, functionValue])),
  },
  imports: { import_statement: importStatement, export_statement: importStatement, variable_declarator: required },
  onlyInFiles: {
    expression_statement: /\.prototype\.[\w$]+[ \t]*(?:[;\r\n]|\/[/*])/,
    call_expression: /\.(?:defineProperty|__defineGetter__)\((?!exports\b)/,
  },
  only: {
    expression_statement: { regex: String.raw`^[A-Za-z0-9_$.]+\.prototype\.[A-Za-z0-9_$]+;?$` },
    call_expression: { regex: String.raw`^(Object\.defineProperty|[A-Za-z0-9_$.]+\.__defineGetter__)\(` },
    pair: {
      has: { field: 'value', any: [...FUNCTION_KINDS, 'class', 'call_expression', 'object'].map((kind) => ({ kind })) },
    },
    required_parameter: {
      regex: '^(@|(public|private|protected|readonly)\\s)',
      has: { regex: '^(public|private|protected|readonly)$' },
    },
  },
  keywords: {
    kinds: { function: 'function', class: 'class', interface: 'interface', enum: 'enum' },
    modifiers: 'export|default|declare|abstract|async',
    beforeName: '(?!extends\\b)',
    line: /^([ \t]*)(?:(?:export|public|protected|private|static|async|get|set) )*(?:const (?=[\w$]+ = (?:async )?\(.*=>)|(?!(?:if|for|while|switch|catch|function|return)\b)(?=[\w$#]+\([^()'"\n]*\)(?::.*)? \{\r?$))([\w$#]+)/gm,
  },
  finish: withoutReassignments,
  qualifier: /\.(?=[\w$]+$)/,
  prefix: /\b(?:(?:export|default|declare|const|let|var)[ \t]+)+$/,
  isExported,
  calls: { jsx_opening_element: 'name', jsx_self_closing_element: 'name', call_expression: 'function' },
  prose: /^jsx_text$|^template_literal_type$/,
  nameCharacters: '$',
};
