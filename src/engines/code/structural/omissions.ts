// What a structural call left out, by reason and line, and the notes that tell of it.

/** How many files one note lists. */
const MAX_LISTED_FILES = 30;
const MAX_LISTED_LINES = 20;

const leftAlone = (why: string, advice: string) => (count: number, places: string) =>
  `${count === 1 ? '1 match was' : `${count} matches were`} left alone, as ${why}: ${places}. ${advice}`;

const mentions = (where: string) => (count: number, places: string) =>
  `The old name was left ${count === 1 ? 'once' : `${count} times`} in ${where}: ${places}.`;

const NOTES = {
  atError: leftAlone('the grammar cannot read the code there', 'Edit by hand.'),
  breaking: leftAlone(
    'the rewrite would break the syntax',
    'Change it, or edit by hand. In scripts, a name declared twice or an undeclared #name counts too.',
  ),
  unchecked: leftAlone('too many others in the file would break the syntax', 'Change the rewrite.'),
  regroups: leftAlone(
    'the new code would group differently, even in parentheses',
    'Change the rewrite, or edit by hand.',
  ),
  unranked: leftAlone('the precedence of an operator there is not known', 'Edit by hand.'),
  dropsComment: leftAlone('the rewrite would drop a comment', 'Carry it over in a $$$ variable, or edit by hand.'),
  dropsCode: leftAlone('the rewrite would drop code that the pattern does not mention', 'Add it to the pattern.'),
  member: leftAlone('only a name can replace a property or a field', 'Use a pattern such as $A.name.'),
  comment: mentions('comments'),
  string: mentions('strings and other text'),
  shorthand: (_count: number, places: string) =>
    `Shorthand properties were renamed as key and as variable: ${places}. Where the key must stay, write old: new.`,
  nameTaken: (_count: number, places: string) => `The new name was already in use, so check for a clash: ${places}.`,
  noGrammar: (_count: number, places: string) =>
    `Skipped for lack of a grammar, though they may hold a match: ${places}. Use grep there.`,
  embedded: (_count: number, places: string) =>
    `Scripts and styles in HTML are not parsed, and these may hold a match: ${places}. Use grep there.`,
  markup: (_count: number, places: string) =>
    `Only the scripts of Vue and Svelte files are parsed, and the rest may hold a match: ${places}. Use grep there.`,
  macro: (_count: number, places: string) =>
    `The insides of macros are not parsed, and these may hold a match: ${places}. Use grep there.`,
  partlyParsed: (_count: number, places: string) =>
    `Parsed only in part, so a match at a syntax error may be missed (the first error's line): ${places}. Check with grep.`,
};

export type OmissionReason = keyof typeof NOTES;

/** The lines of one file, by reason. A line is listed once for each thing on it. */
export type Omissions = Partial<Record<OmissionReason, number[]>>;

/** Collects the omissions of a call's files into one note for each reason. */
export class OmissionReport {
  private readonly byReason = new Map<OmissionReason, { count: number; files: number; places: string[] }>();

  add(path: string, omissions: Omissions): void {
    for (const [reason, lines] of Object.entries(omissions) as [OmissionReason, number[]][]) {
      if (lines.length === 0) continue;
      const entry = this.byReason.get(reason) ?? { count: 0, files: 0, places: [] };
      this.byReason.set(reason, entry);
      entry.count += lines.length;
      if (entry.files++ >= MAX_LISTED_FILES) continue;
      const distinct = [...new Set(lines)].sort((a, b) => a - b);
      const more = distinct.length > MAX_LISTED_LINES ? ',…' : '';
      entry.places.push(`${path}:${distinct.slice(0, MAX_LISTED_LINES).join(',')}${more}`);
    }
  }

  get notes(): string[] {
    return Array.from(this.byReason, ([reason, { count, files, places }]) => {
      const more = files > places.length ? ` and ${files - places.length} more files (narrow path to list them)` : '';
      return NOTES[reason](count, places.join(' ') + more);
    });
  }
}

export function describeSyntaxError(line: number): string {
  return `parse error at line ${line}`;
}

/** The note that a front end gives for the files with a syntax error among a result's `parseErrors`. */
export function partlyParsedNotes(parseErrors: string[] = [], show: (path: string) => string): string[] {
  const report = new OmissionReport();
  for (const entry of parseErrors) {
    const [, path, line] = /^(.*): parse error at line (\d+)$/s.exec(entry) ?? [];
    if (path) report.add(show(path), { partlyParsed: [Number(line)] });
  }
  return report.notes;
}
