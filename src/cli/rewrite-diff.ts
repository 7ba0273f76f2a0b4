// A file's rewrite as a unified diff. Text has one character for each byte, so the diff applies in any encoding.
import type * as Diff from 'diff';
import { placeAt } from '../code/structural/place.js';
import type { Revision } from '../code/structural/revision.js';
import { toBytePath } from '../os/byte-path.js';
import { bold, cyan, green, red } from './paint.js';

const CONTEXT_LINES = 3;
/** A passage that differs in more lines is shown as replaced whole. */
const MAX_EDIT_LINES = 1000;
const PAINTS: Record<string, typeof red> = { '-': red, '+': green, '@': cyan };

/** Whole lines of the old content, from `start` to `end`, and what takes their place. */
interface Passage {
  start: number;
  end: number;
  after: string;
}

export async function drawDiff(path: string, revision: Revision, color: boolean): Promise<Buffer> {
  const { diffLines } = await import('diff');
  const hunks = toHunks(markLines(revision, diffLines));
  const name = toBytePath(path);
  // The tab tells `patch` that a space is part of the name.
  const header = ['---', '+++'].map((mark) => bold(`${mark} ${name}${name.includes(' ') ? '\t' : ''}`, color));
  const rows = hunks.map((row) => PAINTS[row[0]]?.(row, color) ?? row);
  return Buffer.from(rows.length > 0 ? `${[...header, ...rows].join('\n')}\n` : '', 'latin1');
}

/**
 * Every line with its mark and its line end. Only the passages that were touched are compared:
 * a diff of the whole file takes time with the square of the number of changes.
 */
function markLines(revision: Revision, diffLines: typeof Diff.diffLines): string[] {
  const before = Buffer.from(revision.bytes).toString('latin1');
  const marked: string[] = [];
  const add = (mark: string, text: string): void => {
    for (const line of text.match(/[^\n]*\n|[^\n]+/g) ?? []) marked.push(mark + line);
  };
  let next = 0;
  for (const { start, end, after } of passagesOf(before, revision)) {
    add(' ', before.slice(next, start));
    const old = before.slice(start, end);
    const parts = diffLines(old, after, { maxEditLength: MAX_EDIT_LINES });
    for (const { added, removed, value } of parts ?? []) add(added ? '+' : removed ? '-' : ' ', value);
    if (!parts) add('-', old);
    if (!parts) add('+', after);
    next = end;
  }
  add(' ', before.slice(next));
  return marked;
}

function passagesOf(before: string, { places, replacements }: Revision): Passage[] {
  const passages: Passage[] = [];
  let copied = 0;
  for (const [index, replacement] of replacements.entries()) {
    const { byteStart, byteEnd } = placeAt(places, index);
    let passage = passages.at(-1);
    if (!passage || byteStart >= passage.end) {
      if (passage) passage.after += before.slice(copied, passage.end);
      copied = byteStart === 0 ? 0 : before.lastIndexOf('\n', byteStart - 1) + 1;
      passage = { start: copied, end: 0, after: '' };
      passages.push(passage);
    }
    passage.after += before.slice(copied, byteStart) + toBytePath(replacement);
    copied = byteEnd;
    if (byteEnd >= passage.end) passage.end = before.indexOf('\n', byteEnd) + 1 || before.length;
  }
  const last = passages.at(-1);
  if (last) last.after += before.slice(copied, last.end);
  return passages;
}

function toHunks(marked: string[]): string[] {
  const shown = new Uint8Array(marked.length);
  for (const [index, line] of marked.entries()) {
    if (line[0] !== ' ') shown.fill(1, Math.max(0, index - CONTEXT_LINES), index + CONTEXT_LINES + 1);
  }
  const rows: string[] = [];
  const passed = { old: 0, new: 0 };
  let hunk = { row: 0, ...passed };
  const range = (side: 'old' | 'new'): string =>
    `${hunk[side] + Number(passed[side] > hunk[side])},${passed[side] - hunk[side]}`;
  for (const [index, line] of marked.entries()) {
    if (shown[index] && !shown[index - 1]) hunk = { row: rows.push('') - 1, ...passed };
    if (line[0] !== '+') passed.old++;
    if (line[0] !== '-') passed.new++;
    if (!shown[index]) continue;
    rows.push(...(line.endsWith('\n') ? [line.slice(0, -1)] : [line, '\\ No newline at end of file']));
    if (!shown[index + 1]) rows[hunk.row] = `@@ -${range('old')} +${range('new')} @@`;
  }
  return rows;
}
