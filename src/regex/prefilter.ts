// Chooses the cheapest part of a plan to scan for, and writes the tables of kernel/prefilter.ts for it.
import { byteFrequency, isAsciiLetter } from './byte-frequency.js';
import type { Literal, Plan } from './plan.js';

const RARE_PAIR = 0;
const LOW_NIBBLES = 1;
const BOTH_NIBBLES = 2;

const TABLES = 16;
const LITERALS = TABLES + 8 * 16;
const LITERAL_SIZE = 48;
/** What the kernel compares in one step. The DFA checks the rest. */
const MAX_LENGTH = 16;
const WINDOW = 4;
const MAX_LITERALS = 64;

// Estimated costs in nanoseconds: for each byte of text by method, then for each hit.
const SCAN_COST = [0.06, 0.17, 0.4];
const DFA_COST = 1;
const FALSE_ALARM_COST = 15;
const LINE_CHECK_COST = 120;

export interface Prefilter {
  literals: Literal[];
  tables: Uint8Array;
  cost: number;
}

/** Nothing, if running the DFA over all the text would be about as fast. */
export function choosePrefilter(plan: Plan): Prefilter | undefined {
  const literals = cheapestLiterals(plan);
  if (!literals) return undefined;
  const candidates =
    literals.length === 1
      ? [byRarePair(literals[0])]
      : [LOW_NIBBLES, BOTH_NIBBLES].map((method) => byNibbles(literals, method));
  const [best] = candidates.sort((a, b) => a.cost - b.cost);
  return best.cost < DFA_COST ? best : undefined;
}

/** Literals of which a text that meets the plan has at least one. */
function cheapestLiterals(plan: Plan): Literal[] | undefined {
  if ('literal' in plan) return [{ ...plan.literal, bytes: rarestStretch(plan.literal, MAX_LENGTH).bytes }];
  if ('any' in plan) {
    if (plan.any.length > MAX_LITERALS) return undefined;
    const branches = plan.any.map(cheapestLiterals);
    const literals = branches.flatMap((branch) => branch ?? []);
    return branches.includes(undefined) || literals.length > MAX_LITERALS ? undefined : literals;
  }
  let best: Literal[] | undefined;
  let bestCost = Infinity;
  for (const literals of plan.all.map(cheapestLiterals)) {
    const cost = literals
      ? SCAN_COST[literals.length > 1 ? LOW_NIBBLES : RARE_PAIR] + lineChecksCost(literals)
      : Infinity;
    if (cost < bestCost) [best, bestCost] = [literals, cost];
  }
  return best;
}

function frequencies({ bytes, caseless }: Literal): number[] {
  return Array.from(bytes, (character) => byteFrequency(character.charCodeAt(0), caseless));
}

/** Neighbouring bytes are far from independent, so only the rarest counts in full. */
function chanceOf(shares: number[]): number {
  return shares.toSorted((a, b) => a - b).reduce((chance, share) => chance * Math.min(0.9, share * 3));
}

function lineChecksCost(literals: Literal[]): number {
  return LINE_CHECK_COST * literals.reduce((sum, literal) => sum + chanceOf(frequencies(literal)), 0);
}

function rarestStretch(literal: Literal, length: number): { offset: number; bytes: string } {
  const weights = frequencies(literal).map(Math.log);
  let offset = 0;
  for (let start = 1, change = 0, best = 0; start + length <= weights.length; start++) {
    change += weights[start + length - 1] - weights[start - 1];
    if (change < best) [offset, best] = [start, change];
  }
  return { offset, bytes: literal.bytes.slice(offset, offset + length) };
}

function byRarePair(literal: Literal): Prefilter {
  const shares = frequencies(literal);
  const [first, ...others] = [...shares.keys()].sort((a, b) => shares[a] - shares[b]);
  // A byte beside the first, or equal to it, tends to come with it.
  const weight = (at: number): number =>
    shares[at] * (Math.abs(at - first) === 1 ? 3 : 1) * (literal.bytes[at] === literal.bytes[first] ? 3 : 1);
  const [second = first] = others.sort((a, b) => weight(a) - weight(b));
  const tables = layOut(RARE_PAIR, [literal]);
  new Int32Array(tables.buffer).set([first, second], 2);
  const falseAlarms = FALSE_ALARM_COST * chanceOf([shares[first], shares[second]]);
  return { literals: [literal], tables, cost: SCAN_COST[RARE_PAIR] + falseAlarms + lineChecksCost([literal]) };
}

function byNibbles(literals: Literal[], method: number): Prefilter {
  const tables = layOut(method, literals);
  const windows = literals.map((literal, index) => ({ index, ...rarestStretch(literal, WINDOW) }));
  // Literals that share a bucket are confused with each other's mixtures, so like goes with like.
  windows.sort((a, b) => (a.bytes < b.bytes ? -1 : 1));
  windows.forEach(({ index, offset, bytes }, rank) => {
    const bucket = 1 << Math.floor((rank * 8) / literals.length);
    new Int32Array(tables.buffer, LITERALS + index * LITERAL_SIZE).set([offset, bucket], 1);
    for (let at = 0; at < WINDOW; at++) {
      for (const byte of bytesMatching(bytes, at, literals[index].caseless)) {
        tables[TABLES + at * 16 + (byte & 15)] |= bucket;
        tables[TABLES + (WINDOW + at) * 16 + (byte >> 4)] |= bucket;
      }
    }
  });
  const falseAlarms = (FALSE_ALARM_COST + literals.length) * alarmRate(tables, method);
  return { literals, tables, cost: SCAN_COST[method] + falseAlarms + lineChecksCost(literals) };
}

/** Past the end of a short literal anything matches: these sixteen bytes have every nibble on both sides. */
const EVERY_NIBBLE = Array.from({ length: 16 }, (_, nibble) => nibble * 0x11);

function bytesMatching(bytes: string, at: number, caseless: boolean): number[] {
  if (at >= bytes.length) return EVERY_NIBBLE;
  const byte = bytes.charCodeAt(at);
  return caseless && isAsciiLetter(byte) ? [byte, byte ^ 0x20] : [byte];
}

function alarmRate(tables: Uint8Array, method: number): number {
  const chances = new Array<number>(8).fill(1);
  for (let at = 0; at < WINDOW; at++) {
    const shares = new Array<number>(8).fill(0.001);
    for (let byte = 0; byte < 0x80; byte++) {
      const high = method === BOTH_NIBBLES ? tables[TABLES + (WINDOW + at) * 16 + (byte >> 4)] : 0xff;
      for (let buckets = tables[TABLES + at * 16 + (byte & 15)] & high; buckets !== 0; buckets &= buckets - 1) {
        shares[31 - Math.clz32(buckets & -buckets)] += byteFrequency(byte, false);
      }
    }
    for (let bucket = 0; bucket < 8; bucket++) chances[bucket] *= shares[bucket];
  }
  return 2 * chances.reduce((sum, chance) => sum + chance);
}

function layOut(method: number, literals: Literal[]): Uint8Array {
  const tables = new Uint8Array(LITERALS + literals.length * LITERAL_SIZE);
  const words = new Int32Array(tables.buffer);
  words.set([method, literals.length]);
  literals.forEach(({ bytes, caseless }, index) => {
    const start = LITERALS + index * LITERAL_SIZE;
    words[start / 4] = bytes.length;
    for (let at = 0; at < bytes.length; at++) {
      const byte = bytes.charCodeAt(at);
      const mask = caseless && isAsciiLetter(byte) ? 0xdf : 0xff;
      tables[start + 16 + at] = byte & mask;
      tables[start + 32 + at] = mask;
    }
  });
  return tables;
}
