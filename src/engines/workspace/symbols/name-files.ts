// Finds and parses the files that hold a name. If there are many, those that seem to define it come first, so that an
// answer which has to stop early still has the definition.
import { posix } from 'node:path';
import { quoted } from '../../../base/runtime/errors.js';
import { isUnparsedCode } from '../../code/structural/unparsed.js';
import { hasSymbols } from '../../code/symbols/file-symbols.js';
import { spellingsOf } from '../../code/symbols/spellings.js';
import { caselessSortOf } from '../../code/symbols/types.js';
import { languageOfPath } from '../../code/syntax/languages.js';
import type { GrepOptions } from '../../search/grep.js';
import { isLeftOutByPath, Role, roleOf } from '../../semantic/text/file-kinds.js';
import { type NameFacts, wordPattern } from './facts.js';
import { fold } from './modules.js';
import { filesWithName, type Parsed } from './parsed-files.js';
import type { SymbolScope } from './scope.js';

/** This many files are parsed however long that takes, so that only a common name can get a partial answer. */
const SURE_FILES = 100;
const BATCH_FILES = 50;
const MAX_FILES = 20_000;
/** How long each of the searches that only order the files may take. */
const ORDERING_MS = 5000;
const KEYWORDS =
  'class|interface|trait|protocol|object|record|enum|type|module|defmodule|namespace|function|func|fun|fn|def|defp|define';

const BUILT_OR_INSTALLED = /(^|\/)(node_modules|site-packages|dist|externals?|extern|Pods|bower_components)\//;

export interface NameQuery {
  name: string;
  /** The container or module that was written before the name. */
  qualifier?: string;
}

/** The part that a file plays in its project. What is built or installed counts as foreign. */
export function placeRoleOf(path: string): Role {
  return BUILT_OR_INSTALLED.test(path) || isLeftOutByPath(path) ? Role.Foreign : roleOf(path);
}

function isDocument(path: string): boolean {
  return /^(?:markdown|html)$/.test(languageOfPath(path)?.symbols ?? '');
}

/** The paths of the files with symbols that match a pattern. */
export async function filesMatching(scope: SymbolScope, pattern: string, options?: Partial<GrepOptions>) {
  const { matches } = await scope.grep({ pattern, mode: 'filesWithMatches', maxCount: MAX_FILES, ...options });
  return matches.flatMap(({ path }) => (hasSymbols(path) ? path : []));
}

export async function findFilesWithName(scope: SymbolScope, query: NameQuery): Promise<Parsed<NameFacts>[]> {
  const { name } = query;
  const pattern = [wordPattern(name), ...spellingsOf(name).flatMap(({ search }) => search ?? [])].join('|');
  const found = await scope.grep({ pattern, mode: 'filesWithMatches', maxCount: MAX_FILES });
  const all = found.matches.map(({ path }) => path);
  const unparsed = all.filter((path) => !hasSymbols(path) && isUnparsedCode(path, undefined) && scope.admits(path));
  scope.note(...found.notes);
  if (unparsed.length > 0) {
    const others = unparsed.length > 1 ? ` and ${unparsed.length - 1} more` : '';
    scope.note(`${quoted(name)} is also in ${quoted(unparsed[0])}${others}, in a language without symbols.`);
  }
  let candidates = all.filter(hasSymbols);
  const isNowhere = candidates.every(isDocument);
  // SQL's names match in any letter case. A name that only other languages have is spared the second search.
  if (candidates.length === 0 || candidates.some((path) => /\.sql$/i.test(path))) {
    const options = { ignoreCase: true, glob: '*.[sS][qQ][lL]' };
    candidates = [...new Set([...candidates, ...(await filesMatching(scope, pattern, options))])];
  }
  // So do PHP's functions and types. Variables and words in a sentence need not be read.
  if (isNowhere || candidates.some((path) => languageOfPath(path)?.symbols === 'php')) {
    const asCode = String.raw`(^|[^$'"])${wordPattern(name)}\s*([(){;,:|&$\]]|\.\.\.|$|(extends|implements|as)\b)`;
    candidates = [
      ...new Set([
        ...candidates,
        ...(await filesMatching(scope, asCode, { ignoreCase: true, glob: '*.[pP][hH][pP]' })),
      ]),
    ];
  }
  if (candidates.length > SURE_FILES) candidates = await withoutMentions(scope, candidates, name);
  const paths = candidates.length > SURE_FILES ? await likeliestFirst(scope, candidates, query) : candidates;
  return withoutOtherSorts(await parseWhilePatient(scope, paths, name, found.limitReached), name);
}

/** Leaves out what PHP has in another letter case, if the name as written is another sort of thing: `user()` is no `User`. */
function withoutOtherSorts(files: Parsed<NameFacts>[], name: string): Parsed<NameFacts>[] {
  const code = files.filter(({ path }) => !isDocument(path));
  const exact = code.flatMap(({ family, definitions }) =>
    definitions.flatMap((one) => (one.name !== name ? [] : [family === 'php' && caselessSortOf(one)])),
  );
  const sorts = new Set(exact);
  if (sorts.size === 0) return files;
  return files.map((file) => {
    if (file.family !== 'php') return file;
    const definitions = file.definitions.filter((one) => one.name === name || sorts.has(caselessSortOf(one)));
    return { ...file, definitions, uses: file.uses.filter(({ caseless }) => !caseless || sorts.has(caseless)) };
  });
}

export async function parseWhilePatient(scope: SymbolScope, paths: string[], name: string, hasMore = false) {
  const files: Parsed<NameFacts>[] = [];
  let next = 0;
  // One last batch is worth a complete answer.
  const goesOn = () => next < SURE_FILES || paths.length - next <= BATCH_FILES || !scope.isOutOfPatience;
  while (next < paths.length && goesOn()) {
    const batch = paths.slice(next, next + BATCH_FILES);
    next += batch.length;
    const admitted = batch.filter((path) => scope.admits(path));
    files.push(...(await filesWithName(scope, admitted, name)));
  }
  if (next < paths.length || hasMore) {
    const total = `${hasMore ? 'over ' : ''}${paths.length.toLocaleString('en')}`;
    scope.notePartial(
      `The answer is partial: ${quoted(name)} is in ${total} files, of which the likeliest ${next.toLocaleString('en')} were read. Narrow the path for the rest.`,
    );
  }
  return files;
}

/** Leaves out the Markdown files that only mention a name. They have no uses, and define it only by a heading. */
async function withoutMentions(scope: SymbolScope, paths: string[], name: string): Promise<string[]> {
  const isMarkdown = (path: string): boolean => languageOfPath(path)?.symbols === 'markdown';
  if (!paths.some(isMarkdown)) return paths;
  const titled = new Set(await filesMatching(scope, String.raw`^\W*${wordPattern(name)}\W*$`));
  return paths.filter((path) => !isMarkdown(path) || titled.has(path));
}

/** Orders files by the look of their lines and paths. It may add files that a search which hit its limit did not reach. */
async function likeliestFirst(scope: SymbolScope, paths: string[], { name, qualifier }: NameQuery): Promise<string[]> {
  const word = wordPattern(name);
  const scores = new Map(paths.map((path) => [path, 0]));
  // A sentence can look like a definition.
  const matching = async (pattern: string) =>
    (await filesMatching(scope, pattern, { timeoutMs: ORDERING_MS })).filter((path) => !isDocument(path));
  const heads = [
    // After a keyword or a Go receiver.
    String.raw`\b(${KEYWORDS})[ \t*]+(\([^()]*\) *|self\.)?${word}`,
    // A type of C.
    String.raw`\b(struct|union) ${word}\s*(\{|$)|^\} *${word};`,
    // A function or a variable whose line is not indented.
    String.raw`^([A-Za-z_][^;=]*)?${word}\s*(\([^;]*$|=)`,
  ];
  const defining = await matching(heads.join('|'));
  // A method without a keyword, or a member of an enum.
  const member = String.raw`^\s*(([\w<>\[\],?]+ +)*${word}(<.*>)?\(.*\{\s*$|${word}\s*(=[^=;]*)?,)`;
  if (defining.length < SURE_FILES && !scope.isOutOfPatience)
    for (const path of await matching(member)) scores.set(path, 2);
  for (const path of defining) scores.set(path, 4);
  for (const path of qualifier ? await matching(wordPattern(qualifier)) : []) {
    const score = scores.get(path);
    if (score !== undefined) scores.set(path, score + 4);
  }
  const stems = [fold(name), fold(qualifier ?? name)];
  for (const [path, score] of scores) {
    const role = placeRoleOf(path);
    const isOwn = role === Role.Source || role === Role.Header;
    const isNamesake = stems.includes(fold(posix.parse(path).name));
    scores.set(
      path,
      score + (isDocument(path) ? -2 : isOwn ? 1.5 : 0) + (isNamesake ? 1 : 0) - path.split('/').length / 100,
    );
    if (scope.cancellation.turnIsOver) await scope.cancellation.yieldTurn();
  }
  return [...scores].sort((a, b) => b[1] - a[1]).map(([path]) => path);
}
