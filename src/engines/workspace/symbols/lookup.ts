// Looks a name up: its definitions, best first, and its uses, each with how well it fits the best one.
import { posix } from 'node:path';
import { quoted, UnderpinError } from '../../../base/runtime/errors.js';
import type { UseRole } from '../../code/symbols/types.js';
import { Role } from '../../semantic/text/file-kinds.js';
import { originalOf, usesUnderAliases } from './aliases.js';
import { Evidence, Weight } from './evidence.js';
import { type FoundDefinition, type FoundUse, isMember, isValue, type NameFacts } from './facts.js';
import { fold } from './modules.js';
import { findFilesWithName, type NameQuery, placeRoleOf } from './name-files.js';
import { filesWithName, type Parsed } from './parsed-files.js';
import type { SymbolScope } from './scope.js';
import type { SymbolDefinition, SymbolReference } from './types.js';

const MAX_NAME_LENGTH = 500;
const MAX_RENAMINGS = 4;
/** Uses are weighed against this many definitions. A name with more is told apart only by its container. */
const MAX_WEIGHED = 300;
const LEADING_KEYWORDS =
  /^(?:(?:export|async|pub|static|class|struct|union|enum|interface|trait|type|function|func|fun|fn|def|const|let|var|new)\s+)+(?=\S+$)/;
const ROLE_PENALTIES: Partial<Record<Role, number>> = { [Role.Example]: 4, [Role.Test]: 5, [Role.Foreign]: 6 };
/** Signs that are written with a name, and the languages in which its definition is without them. */
const SIGNS = [
  { sign: /^\$(?=\w)/, family: /^(?:php|bash)$/ },
  { sign: /^@(?=\w)/, family: /./ },
  { sign: /^[.#](?=\w)/, family: /^(?:css|html|ruby)$/ },
  { sign: /(?<=\w)!$/, family: /^rust$/ },
];
/** Stands for a file's import of a name, to learn which definition the file means. */
const PASSED_ON: FoundUse = { lineNumber: 0, line: '', role: 'import' };
const ROLE_ORDER: UseRole[] = ['call', 'type', 'import', 'other'];

export interface RankedDefinition extends FoundDefinition {
  path: string;
  family: string;
  /** Whether it has the container or module that the query named, if it named one. */
  isAsked: boolean;
  /** How far it is from being the project's own, real definition. */
  penalty: number;
  /** In how many files the uses point to it. */
  votes: number;
}

export interface RankedUse extends SymbolReference {
  /** Whether it points to the best definition, to none in particular, or to something else of that name. */
  fit: (typeof FITS)[number];
  /** Lower for a better fit, and for the project's own code than for its tests. */
  rank: number;
}

const FITS = ['likely', 'unknown', 'elsewhere'] as const;

export interface Lookup extends NameQuery {
  definitions: RankedDefinition[];
  uses: RankedUse[];
}

export interface LookupOptions {
  withUses: boolean;
  /** A file whose definition of the name, or else the one that it uses, comes first. */
  seenFrom?: string;
}

/** Reads a name as people write it: `Class.method`, `Class::method`, `Class#method`, `(*T).M`, `f()`, `f/2`, `(<>)` or `class C`. */
export function readName(written: string): NameQuery {
  if (written.length > MAX_NAME_LENGTH)
    throw new UnderpinError('LIMIT_EXCEEDED', `A name can have ${MAX_NAME_LENGTH} characters at most`);
  const trimmed = written.trim().replace(/^`(.*)`$/, '$1');
  if (trimmed === '' || /[\r\n\0]/.test(trimmed))
    throw new UnderpinError('INVALID_ARGUMENT', `name must be a symbol's name on one line, not ${quoted(written)}`);
  const plain = trimmed
    .replace(/(?<=[\w?!])\/\d+$/, '')
    .replace(/^\(([^\w\s()]+)\)$/, '$1')
    .replace(/(?<=[\w$?!>])(?<!operator)\([^()]*\);?$/, '')
    .replace(/(?<=\w)(?<!operator)<[^<>]*>/g, '')
    .replace(/\(\*?(\w+)\)(?=\.)/, '$1')
    .replace(LEADING_KEYWORDS, '');
  const parts = /\s/.test(plain) ? [plain] : plain.split(/(?<=[^.:])(?:\.|::?|->|\\|(?<=\w)#)(?=[^.:])/);
  return { name: parts.at(-1) as string, qualifier: parts.slice(0, -1).findLast((part) => part !== 'prototype') };
}

/**
 * Finds the files for a name. If nothing defines it as it is usually read, it is also tried whole, as `Node.js` or a
 * shell's `log::info` must be, and without a sign that is no part of it.
 */
async function filesForName(scope: SymbolScope, written: string): Promise<[NameQuery, Parsed<NameFacts>[]]> {
  const usual = readName(written);
  const files = await findFilesWithName(scope, usual);
  const others = SIGNS.flatMap(({ sign, family }) =>
    sign.test(usual.name) ? { query: { ...usual, name: usual.name.replace(sign, '') }, family } : [],
  );
  if (usual.qualifier !== undefined) others.push({ query: { name: written.trim() }, family: /./ });
  if (others.length === 0 || definitionsIn(scope, usual, files)[0]?.isAsked) return [usual, files];
  for (const { query, family } of others) {
    const holding = await findFilesWithName(scope, query);
    if (holding.some((file) => file.definitions.length > 0 && family.test(file.family))) return [query, holding];
  }
  return [usual, files];
}

export async function lookUp(
  scope: SymbolScope,
  written: string,
  { withUses, seenFrom }: LookupOptions,
): Promise<Lookup> {
  const [asked, files] = await filesForName(scope, written);
  if (seenFrom && !files.some(({ path }) => path === seenFrom))
    files.push(...(await filesWithName(scope, [seenFrom], asked.name)));
  const definitions = await withExportedAlias(scope, asked, files, await definitionsBehind(scope, asked, files));
  const evidence = new Evidence(scope, asked.name, definitions.slice(0, MAX_WEIGHED));
  const weighed: { file: Parsed<NameFacts>; use: FoundUse; weights: number[] }[] = [];
  const meant = new Set<RankedDefinition>();
  for (const file of files) {
    const weigh = evidence.weigher(file);
    const votes = new Map<RankedDefinition, number>();
    for (const use of file.uses) {
      const weights = weigh(use);
      const best = Math.max(...weights);
      const pointed = best > Weight.None ? weights.flatMap((one, at) => (one === best ? definitions[at] : [])) : [];
      // A file's use of its own symbol says little about which one the project means.
      for (const one of pointed) votes.set(one, (one.path === file.path ? 0.1 : 1) / pointed.length);
      weighed.push({ file, use, weights });
    }
    for (const [definition, vote] of votes) definition.votes += vote;
    if (file.path === seenFrom) for (const definition of votes.keys()) meant.add(definition);
    if (scope.cancellation.turnIsOver) await scope.cancellation.yieldTurn();
  }
  const nearness = (one: RankedDefinition): number =>
    one.isDeclaration ? 0 : one.path === seenFrom ? 2 : meant.has(one) ? 1 : 0;
  const ranked = definitions.toSorted(
    (a, b) => Number(b.isAsked) - Number(a.isAsked) || nearness(b) - nearness(a) || byMerit(a, b),
  );
  if (ranked.length === 0) noteIfComponent(scope, asked.name, files);
  if (!withUses) return { ...asked, definitions: ranked, uses: [] };

  const isSame = definitions.map((one) => isSameSymbol(one, ranked[0]));
  const hasRivals = isSame.includes(false);
  const fitOf = (weights: number[]): RankedUse['fit'] => {
    const own = Math.max(...weights.filter((_, index) => isSame[index]));
    if (own === Weight.Foreign) return 'elsewhere';
    const best = Math.max(...weights);
    if (own === best && own >= (hasRivals ? Weight.Near : Weight.None)) return 'likely';
    return hasRivals && (own <= Weight.Against || (best > own && best >= Weight.Imported)) ? 'elsewhere' : 'unknown';
  };
  const uses = weighed.map(({ file, use, weights }) => rankedUse(file.path, use, fitOf(weights)));
  for (const { origin, file } of await usesUnderAliases(scope, asked.name, files)) {
    const fit = fitOf(evidence.weigher(origin)(PASSED_ON));
    for (const use of file.uses) uses.push(rankedUse(file.path, use, fit));
  }
  if (hasRivals) {
    scope.note(
      `Several symbols are named ${quoted(asked.name)}. Uses are matched by name, not by type, and ranked by imports and receiver.`,
    );
  }
  return { ...asked, definitions: ranked, uses: inOrder(uses) };
}

/** The definitions in the files, the likeliest first. */
export function definitionsIn(scope: SymbolScope, query: NameQuery, files: Parsed<NameFacts>[]): RankedDefinition[] {
  const qualifiers = qualifiersOf(query, files);
  const all = files.flatMap(({ path, family, isGenerated, definitions }) =>
    definitions.map((found): RankedDefinition => {
      const penalty = penaltyOf(found, path) + (isGenerated ? 3 : 0) + (found.name === query.name ? 0 : 0.5);
      const isAsked = qualifiers.some((qualifier) => hasQualifier(found, scope.absolute(path), qualifier));
      return { ...found, path, family, penalty, isAsked, votes: 0 };
    }),
  );
  if (!all.some(({ isAsked }) => isAsked)) {
    // A package passes on what its modules define, so `tokio::spawn` may be in `tokio/src/task/spawn.rs`.
    const folder = `/${fold(query.qualifier ?? '')}/`;
    for (const one of all) one.isAsked = !one.container && fold(scope.absolute(one.path)).includes(folder);
  }
  return all.sort((a, b) => Number(b.isAsked) - Number(a.isAsked) || byMerit(a, b));
}

/** The definitions of a name or, if it is only an alias, those of what it stands for. */
async function definitionsBehind(scope: SymbolScope, asked: NameQuery, holding: Parsed<NameFacts>[]) {
  let [query, files] = [asked, holding];
  for (let renamings = 0; ; renamings++) {
    const definitions = definitionsIn(scope, query, files);
    const original =
      definitions.length === 0 && renamings < MAX_RENAMINGS && (await originalOf(scope, query.name, files));
    if (!original) return definitions;
    scope.note(`${quoted(query.name)} is an alias of ${quoted(original.name)}, in ${quoted(original.path)}.`);
    query = { name: original.name };
    files = await findFilesWithName(scope, query);
  }
}

/** Puts what a file exports under the name before the definitions, if those are only members, or less the project's own. */
async function withExportedAlias(
  scope: SymbolScope,
  { name, qualifier }: NameQuery,
  files: Parsed<NameFacts>[],
  definitions: RankedDefinition[],
): Promise<RankedDefinition[]> {
  const [best] = definitions;
  if (best?.name !== name || (qualifier !== undefined && best.isAsked)) return definitions;
  const least = best.penalty + Number(isMember(best));
  const exporting = files.filter((file) => file.exportsAlias && !file.isGenerated && placePenaltyOf(file.path) < least);
  const original = await originalOf(scope, name, exporting);
  if (!original) return definitions;
  const holding = await findFilesWithName(scope, { name: original.name });
  const candidates = definitionsIn(scope, { name: original.name }, holding).slice(0, MAX_WEIGHED);
  const exporter = [...holding, ...exporting].find(({ path }) => path === original.path) as Parsed<NameFacts>;
  const weights = new Evidence(scope, original.name, candidates).weigher(exporter)(PASSED_ON);
  const weight = Math.max(Weight.None, ...weights);
  const meant = candidates.filter((one, at) => weights[at] === weight && !isMember(one));
  scope.note(`${quoted(name)} is an alias of ${quoted(original.name)}, in ${quoted(original.path)}.`);
  return [...meant.map((one) => ({ ...one, penalty: Math.min(one.penalty, least - 1) })), ...definitions];
}

/** A Vue or Svelte component is a file, in which nothing has its name. */
function noteIfComponent(scope: SymbolScope, name: string, files: Parsed<NameFacts>[]): void {
  for (const { path, imports } of files) {
    const module = imports.find((one) => one.alias === name && /\.(?:vue|svelte)$/.test(one.module))?.module;
    if (module === undefined) continue;
    const file = module.startsWith('.') ? posix.join(posix.dirname(path), module) : module;
    scope.note(`${quoted(name)} is the component ${quoted(file)}.`);
    return;
  }
}

function placePenaltyOf(path: string): number {
  return ROLE_PENALTIES[placeRoleOf(path)] ?? 0;
}

function penaltyOf(definition: FoundDefinition, path: string): number {
  const { kind, isDeclaration, isLocal } = definition;
  const place = placePenaltyOf(path);
  if (kind === 'heading' || kind === 'selector') return 20 + place;
  const isStub = isDeclaration || /\.(d\.[cm]?ts|pyi)$/.test(path);
  // A constant can be anything, even a function, so only fields and variables give way.
  return place + (isLocal ? 3 : isStub ? 2 : isValue(definition) && kind !== 'constant' ? 1 : 0);
}

/** The qualifier as it was written, and what it stands for in the files that import something under that name. */
function qualifiersOf({ qualifier }: NameQuery, files: Parsed<NameFacts>[]): (string | undefined)[] {
  if (qualifier === undefined) return [qualifier];
  const renamed = files.flatMap(({ imports }) => imports.filter(({ alias }) => alias === qualifier));
  const originals = renamed.map(({ module, name }) => {
    if (name !== undefined && name !== 'default') return name;
    return module.includes('/') ? posix.parse(module).name : module.split(/[.:\\]/).at(-1);
  });
  return [...new Set([qualifier, ...originals])];
}

function hasQualifier({ container }: FoundDefinition, path: string, qualifier: string | undefined): boolean {
  if (qualifier === undefined || container === qualifier) return true;
  const { name: stem, dir } = posix.parse(path);
  const names = container === undefined ? [stem, posix.basename(dir)] : [container];
  return names.some((name) => fold(name) === fold(qualifier));
}

function byMerit(a: RankedDefinition, b: RankedDefinition): number {
  return (
    a.penalty - b.penalty ||
    b.votes - a.votes ||
    Number(b.isExported) - Number(a.isExported) ||
    a.path.split('/').length - b.path.split('/').length ||
    compare(a.path, b.path) ||
    a.startLine - b.startLine
  );
}

/** Overloads, a declaration and its definition, a class and its constructors, and a type and a value of one file are one symbol. */
function isSameSymbol(a: RankedDefinition, b: RankedDefinition): boolean {
  if (a === b || a.kind === 'heading') return true;
  if (a.family !== b.family || a.isLocal || b.isLocal) return false;
  if (a.container !== b.container) {
    const mayBeOneClass = a.family === 'c' || (a.path === b.path && a.family !== 'go');
    return mayBeOneClass && (a.container === a.name || b.container === b.name);
  }
  return a.path === b.path || a.isDeclaration || b.isDeclaration;
}

function rankedUse(
  path: string,
  { lineNumber, line, role, container, alias }: FoundUse,
  fit: RankedUse['fit'],
): RankedUse {
  return { path, lineNumber, line, role, ...(container && { container }), ...(alias && { alias }), fit, rank: 0 };
}

/** Keeps one use for each line. The project's own code comes before its tests. */
function inOrder(uses: RankedUse[]): RankedUse[] {
  const penalties = new Map<string, number>();
  const byLine = new Map<string, RankedUse>();
  const strength = ({ fit, role }: RankedUse): number => FITS.indexOf(fit) * 10 + ROLE_ORDER.indexOf(role);
  for (const use of uses) {
    const key = `${use.lineNumber} ${use.path}`;
    const known = byLine.get(key);
    if (!known || strength(use) < strength(known)) byLine.set(key, use);
    const penalty = penalties.get(use.path) ?? placePenaltyOf(use.path);
    penalties.set(use.path, penalty);
    use.rank = FITS.indexOf(use.fit) * 10 + penalty;
  }
  return [...byLine.values()].sort((a, b) => a.rank - b.rank || compare(a.path, b.path) || a.lineNumber - b.lineNumber);
}

function compare(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

export function publicDefinition(definition: RankedDefinition): SymbolDefinition {
  const { path, name, kind, container, startLine, endLine, signature, isDeclaration } = definition;
  return {
    path,
    name,
    kind,
    ...(container && { container }),
    startLine,
    endLine,
    signature,
    ...(isDeclaration && { isDeclaration }),
  };
}

export function publicReference({ fit, rank, ...reference }: RankedUse): SymbolReference {
  return reference;
}
