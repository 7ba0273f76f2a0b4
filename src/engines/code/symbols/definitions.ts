// Finds a tree's definitions and imports by a language's rules, with one native search and few reads of nodes.
import type { SgNode } from '@ast-grep/napi';
import { bySpan, type Span, spanOf } from '../syntax/nodes.js';
import { findMissingTokens } from '../syntax/parse.js';
import { definitionsByLayout, endByLayout, indentOfLine } from './layout.js';
import { type Branch, isProse, pathTo } from './prose.js';
import type {
  Definition,
  DefinitionRule,
  DefinitionShape,
  Found,
  ImportStatement,
  NodePath,
  Place,
  Reading,
  Scanned,
  SymbolRules,
} from './rule-types.js';
import type { SymbolKind } from './types.js';

const VALUES = new Set<SymbolKind>(['variable', 'constant', 'field']);
const FUNCTIONS = new Set<SymbolKind>(['function', 'method', 'macro']);
const TYPES = new Set<SymbolKind>(['class', 'interface', 'struct', 'enum', 'extension', 'type']);

export function isType(definition: { kind: SymbolKind } | undefined): boolean {
  return definition !== undefined && TYPES.has(definition.kind);
}

const stepsByPath = new Map<NodePath, string[][]>();

/** The nodes that a path leads to. */
export function follow(from: SgNode, path: NodePath): SgNode[] {
  const steps = stepsByPath.get(path) ?? path.split(' ').map((step) => step.split('|'));
  stepsByPath.set(path, steps);
  return steps.reduce((nodes, choices) => nodes.flatMap((node) => takeStep(node, choices)), [from]);
}

function takeStep(node: SgNode, choices: string[]): SgNode[] {
  let children: SgNode[] | undefined;
  for (const choice of choices) {
    const takesAll = choice.includes('*');
    const name = choice.replace(/[:*?]/g, '');
    let found: SgNode[];
    if (choice[0] === ':') {
      children ??= node.namedChildren();
      found = takesAll ? children.filter((child) => child.is(name)) : listOf(children.find((child) => child.is(name)));
    } else {
      found = takesAll ? node.fieldChildren(name).filter((child) => child.isNamed()) : listOf(node.field(name));
    }
    if (found.length > 0) return found;
  }
  return choices[choices.length - 1].endsWith('?') ? [node] : [];
}

function listOf<T>(item: T | null | undefined): T[] {
  return item ? [item] : [];
}

/** The definitions that a node of a known shape makes: one for each name. */
export function readShape(place: Place, shape: DefinitionShape): Found[] {
  if (place.isLocal && VALUES.has(shape.kind)) return [];
  const body = follow(place.node, shape.body ?? 'body').at(0);
  const bodyStart = body && spanOf(body).start;
  return follow(place.node, shape.name ?? 'name').map((name) => {
    const nameSpan = spanOf(name);
    const words = shape.kindByWord && place.text.slice(place.start, nameSpan.start).match(/\w+/g);
    const word = words?.findLast((each) => Object.hasOwn(shape.kindByWord as object, each));
    const kind = (word && shape.kindByWord?.[word]) || shape.kind;
    return { kind, nameSpan, bodyStart, isDeclaration: shape.needsBody && !body };
  });
}

function read(rule: DefinitionRule, place: Place): Reading {
  if (typeof rule === 'function') return rule(place);
  if (rule === 'local') return rule;
  return readShape(place, typeof rule === 'string' ? { kind: rule } : rule);
}

export interface Outline {
  /** In source order, each with its parent. */
  definitions: Definition[];
  imports: ImportStatement[];
}

/** `matcher` selects the errors and the nodes that the rules name. `text` is what was parsed. */
export function readTree(top: Branch, matcher: object, text: string, rules: SymbolRules): Outline {
  let definitions: Definition[] = [];
  const imports: ImportStatement[] = [];
  const errors: Span[] = [];
  const around: { end: number; parent?: Definition; isLocal: boolean }[] = [];

  for (const node of top.node.findAll({ rule: matcher })) {
    const { start, end } = spanOf(node);
    while (around.length > 0 && around[around.length - 1].end <= start) around.pop();
    const { parent, isLocal = false } = around.at(-1) ?? {};
    const place = { node, start, end, text, parent, isLocal };
    const kind = node.kind() as string;
    if (kind === 'ERROR') errors.push({ start, end });
    const imported = rules.imports?.[kind]?.(text.slice(start, end));
    if (imported) imports.push({ start, end, imported });
    const rule = rules.definitions?.[kind];
    const reading = imported || !rule ? undefined : read(rule, place);
    if (reading === 'local') around.push({ end, parent, isLocal: true });
    if (reading === undefined || reading === 'local') continue;
    const made = [reading].flat().flatMap((found) => complete(found, place, rules) ?? []);
    for (const definition of made) definitions.push(Object.assign(definition, { parent }));
    const last = made.at(-1);
    if (last && !last.isWrapper && !(last.isMember && VALUES.has(last.kind))) {
      around.push({ end: last.end, parent: last, isLocal: FUNCTIONS.has(last.kind) || (isLocal && !isType(last)) });
    }
  }

  const isBroken = errors.length > 0 || lacksLastToken(top.node) || findMissingTokens(top.node, text).length > 0;
  if (isBroken && rules.keywords) {
    const known = new Set(definitions.map(({ nameSpan }) => nameSpan.start));
    const whole = { start: 0, end: text.length, text, isLocal: false };
    for (const found of definitionsByLayout(text, whole, rules.keywords)) {
      const definition = known.has(found.nameSpan.start) ? undefined : complete(found, whole, rules);
      known.add(found.nameSpan.start);
      if (definition) definitions.push(definition);
    }
  }
  definitions = definitions.filter(
    ({ isGuess, nameSpan }) => !isGuess || !isProse(pathTo(top, nameSpan, rules), nameSpan, text, rules),
  );
  definitions.sort(inSourceOrder);
  if (isBroken) endRunaways(definitions, text);
  return { definitions: nest(rules.finish?.(definitions, text) ?? definitions), imports };
}

/** Whether the parser had to make up an `end` at the end of the text. */
function lacksLastToken(root: SgNode): boolean {
  let last = root;
  while (!last.isLeaf()) last = last.children().at(-1) as SgNode;
  return last.is('end') && last.text() === '';
}

export function readScanned({ definitions, imports }: Scanned, text: string): Outline {
  const completed = definitions.map((found) =>
    Object.assign(found, { name: found.name ?? slice(text, found.nameSpan), isLocal: found.isLocal === true }),
  );
  return { definitions: nest(completed.sort(inSourceOrder)), imports: imports.sort(bySpan) };
}

function inSourceOrder(a: Span, b: Span): number {
  return a.start - b.start || b.end - a.end;
}

/** A body that is never closed runs over the definitions after it. It ends before one that is indented no deeper. */
function endRunaways(definitions: Definition[], text: string): void {
  const around: { definition: Definition; indent: number }[] = [];
  for (const definition of definitions) {
    const indent = indentOfLine(text, definition.start);
    if (indent < 0) continue;
    let wasInside = false;
    for (let outer = around.at(-1); outer; outer = around.at(-1)) {
      const { start, end, kind } = outer.definition;
      const holds = end > definition.start;
      if (holds && (outer.indent < indent || kind === 'module' || !text.slice(start, definition.start).includes('\n')))
        break;
      if (holds) outer.definition.end = Math.min(endByLayout(text, start), definition.start);
      wasInside ||= holds;
      around.pop();
    }
    const parent = around.at(-1)?.definition;
    if (wasInside || indent === 0 || definition.isGuess || isType(parent)) {
      definition.isLocal =
        parent !== undefined && !definition.isMember && (parent.isLocal || FUNCTIONS.has(parent.kind));
    }
    around.push({ definition, indent });
  }
}

function complete(found: Found, place: Omit<Place, 'node'>, { qualifier }: SymbolRules): Definition | undefined {
  if (place.isLocal && VALUES.has(found.kind) && !found.isMember && !found.isKept) return undefined;
  let { nameSpan, container, name = slice(place.text, nameSpan) } = found;
  const parts = qualifier && found.name === undefined ? name.split(qualifier) : [];
  if (parts.length > 1) {
    [container, name] = parts.slice(-2);
    nameSpan = { start: nameSpan.end - name.length, end: nameSpan.end };
  }
  // The parser makes up an empty name where one is missing.
  if (name === '' || (name === '_' && VALUES.has(found.kind))) return undefined;
  const { start = place.start, end = place.end } = found;
  return {
    ...found,
    name,
    nameSpan,
    container: container || undefined,
    start,
    end,
    isLocal: place.isLocal && !found.isMember,
  };
}

/** Gives each definition its parent. A function or a variable directly in a type becomes a method or a field. */
function nest(definitions: Definition[]): Definition[] {
  const around: Definition[] = [];
  for (const definition of definitions) {
    // Names that one statement declares have one span, and are not inside each other.
    const encloses = ({ start, end }: Span): boolean =>
      end >= definition.end && ((start < definition.start && !definition.isAlternative) || end > definition.end);
    while (around.length > 0 && !encloses(around[around.length - 1])) around.pop();
    const parent = around.at(-1);
    definition.parent = parent;
    if (!definition.isFree)
      definition.container ??= definition.isMember || parent?.isWrapper ? parent?.container : parent?.name;
    if (isType(parent) && definition.kind === 'function') definition.kind = 'method';
    if (isType(parent) && definition.kind === 'variable') definition.kind = 'field';
    around.push(definition);
  }
  return definitions;
}

export function slice(text: string, { start, end }: Span): string {
  return text.slice(start, end);
}
