// Turns a plan into the hashes that a block's signature must have.
import { lowerAscii } from '../../files/glob-rule.js';
import { chanceOf } from '../../regex/byte-frequency.js';
import type { Literal, Plan } from '../../regex/plan.js';
import { kernel } from '../../runtime/kernel.js';

/** More would rule out little, and each costs a read for every segment that still has a candidate. */
const MAX_HASHES = 24;
export const MAX_BRANCHES = 160;

/** A block must have all the hashes, and meet a branch of each choice. */
export interface GramQuery {
  hashes: number[];
  choices: GramQuery[][];
}

export function rulesOutNothing({ hashes, choices }: GramQuery): boolean {
  return hashes.length === 0 && choices.length === 0;
}

export function gramQueryOf(plan: Plan): GramQuery {
  return translate(plan, new Set(), { branches: MAX_BRANCHES });
}

/** `required` are the grams that a block is known to have by the time that it gets here. */
function translate(plan: Plan, required: ReadonlySet<string>, budget: { branches: number }): GramQuery {
  const parts = partsOf(plan);
  const own = new Set(parts.flatMap((part) => ('literal' in part ? gramsOf(part.literal) : [])));
  const grams = [...own]
    .filter((gram) => !required.has(gram))
    .map((bytes) => ({ bytes, chance: chanceOf({ bytes, caseless: !/[A-Z]/.test(bytes) }) }))
    .sort((a, b) => a.chance - b.chance)
    .slice(0, MAX_HASHES)
    .map(({ bytes }) => bytes);
  const query: GramQuery = { hashes: grams.map(hashOf), choices: [] };
  for (const part of parts) {
    if (!('any' in part) || part.any.length > budget.branches) continue;
    budget.branches -= part.any.length;
    const known = new Set([...required, ...grams]);
    const branches = part.any.map((branch) => translate(branch, known, budget));
    if (branches.some(rulesOutNothing)) budget.branches += part.any.length;
    else query.choices.push(branches);
  }
  return query;
}

function partsOf(plan: Plan): Plan[] {
  return 'all' in plan ? plan.all.flatMap(partsOf) : [plan];
}

function gramsOf({ bytes }: Literal): string[] {
  // A caseless literal is in lower case already.
  const lower = lowerAscii(bytes);
  const grams: string[] = [];
  for (let at = 0; at + 3 <= bytes.length; at++) grams.push(lower.slice(at, at + 3));
  for (let at = 0; at + 4 <= bytes.length; at++) grams.push(lower.slice(at, at + 4), bytes.slice(at, at + 4));
  return grams;
}

function hashOf(gram: string): number {
  let word = 0;
  for (let index = 0; index < gram.length; index++) word |= gram.charCodeAt(index) << (index * 8);
  return kernel().call.hashGram(word, gram.length);
}
