// Reads C and C++ once for each branch of the `#if`s whose branches cannot be read one after another, such as two heads
// for one body.
import { bySpan, covering, type Span } from '../../syntax/nodes.js';
import type { Scanned } from '../rule-types.js';
import type { Fork } from './tokens.js';

const MAX_BRANCHES = 8;

type Definitions = Scanned['definitions'];

/** `first` are the definitions from reading the text as it is, and `scan` reads another. */
export function withEveryBranch(
  text: string,
  all: Fork[],
  first: Definitions,
  scan: (text: string) => Definitions,
): Definitions {
  if (all.length === 0) return first;
  const bodies = first
    .filter(({ kind, isLocal }) => !isLocal && (kind === 'function' || kind === 'method'))
    .map(({ bodyStart, end }) => ({ start: bodyStart ?? end, end }))
    .sort(bySpan);
  const forks = all.filter((fork) => !covering(bodies, fork));
  const turns = forks.reduce((most, { branches }) => Math.max(most, branches.length), 0);
  if (turns === 0) return first;
  const places = new Set<string>();
  const byName = new Map<string, Definitions>();
  // The order matters: of the names that one statement defines, the last holds the members.
  const merged: Definitions = [];

  const add = (definitions: Definitions, branches: Span[]): void => {
    const added: Definitions = [];
    for (const found of definitions) {
      const place = `${found.nameSpan.start} ${found.name}`;
      if (places.has(place)) continue;
      places.add(place);
      const { start } = found.nameSpan;
      const twin = byName.get(`${found.kind} ${found.name}`)?.find((one) => one.start < start && start < one.end);
      if (twin) twin.otherNames = [...(twin.otherNames ?? []), start];
      else added.push(found);
      // The other branches' heads are no part of its signature.
      const branch = covering(branches, found.nameSpan);
      if (branch && found.bodyStart) found.bodyStart = Math.min(found.bodyStart, branch.end);
      if (merged.length > 0) found.isAlternative = true;
    }
    for (const found of added) {
      merged.push(found);
      const key = `${found.kind} ${found.name}`;
      if (!byName.get(key)?.push(found)) byName.set(key, [found]);
    }
  };

  for (let turn = 0; turn < Math.min(turns, MAX_BRANCHES); turn++) {
    const chosen = forks.map(({ branches }) => branches[Math.min(turn, branches.length - 1)]);
    const others = forks.flatMap(({ start, end }, at) => [
      { start, end: chosen[at].start },
      { start: chosen[at].end, end },
    ]);
    add(scan(blanked(text, others.sort(bySpan))), chosen.sort(bySpan));
  }
  add(first, []);
  return merged;
}

function blanked(text: string, spans: Span[]): string {
  let kept = '';
  for (const { start, end } of spans) {
    if (end <= kept.length) continue;
    kept += text.slice(kept.length, start);
    kept += ' '.repeat(end - kept.length);
  }
  return kept + text.slice(kept.length);
}
