import { forEachChild, parse, type SyntaxNode, type Word } from 'unbash';
import type { Bytes } from '../bytes.js';
import { MAX_ALIAS_EXPANSIONS } from '../limits.js';
import { LimitExceeded } from '../shell-error.js';
import { groupLines } from './script.js';

/** Where an alias's text now stands. The same alias is not expanded again there. */
interface Replacement {
  name: Bytes;
  start: number;
  end: number;
}

/** Replaces the aliases in the first line of commands. An alias may hold any syntax, so each one needs a new parse. */
export function expandAliases(original: Bytes, aliases: ReadonlyMap<Bytes, Bytes>): Bytes {
  let text = original;
  const replacements: Replacement[] = [];
  for (let word = nextAlias(text, aliases, replacements); word; word = nextAlias(text, aliases, replacements)) {
    if (replacements.length === MAX_ALIAS_EXPANSIONS) {
      throw new LimitExceeded(`more than ${MAX_ALIAS_EXPANSIONS} aliases to expand in one line`);
    }
    const value = aliases.get(word.text) ?? '';
    const growth = value.length - word.text.length;
    for (const earlier of replacements) {
      if (earlier.start > word.pos) earlier.start += growth;
      if (earlier.end > word.pos) earlier.end += growth;
    }
    replacements.push({ name: word.text, start: word.pos, end: word.end + growth });
    text = text.slice(0, word.pos) + value + text.slice(word.end);
  }
  return text;
}

function nextAlias(text: Bytes, aliases: ReadonlyMap<Bytes, Bytes>, replacements: Replacement[]): Word | undefined {
  const isAlias = (word: Word): boolean =>
    aliases.has(word.text) &&
    !replacements.some(({ name, start, end }) => name === word.text && start <= word.pos && word.pos < end);
  const followsBlankEnding = (word: Word): boolean =>
    replacements.some(({ end }) => end <= word.pos && /^[ \t]+$/.test(text.slice(end - 1, word.pos)));

  let found: Word | undefined;
  const visit = (node: SyntaxNode): void => {
    // A substitution is read again when it runs.
    if (found || node.type === 'Script') return;
    if (node.type === 'Command' && node.name) {
      const following = node.args.filter((arg): arg is Word => arg.type === 'Word' && followsBlankEnding(arg));
      found = [node.name, ...following].find(isAlias);
    }
    forEachChild(node, visit);
  };
  groupLines(text, parse(text).commands)[0]?.statements.forEach(visit);
  return found;
}
