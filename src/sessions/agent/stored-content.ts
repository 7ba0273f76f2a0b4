// Reads text and images from a stored message's content, which may be any JSON since other programs write sessions too.

import type { ImageContent, TextContent } from '@earendil-works/pi-ai';
import { isRecord } from '../../base/runtime/arguments.js';
import type { InstructionFile, TokenUsage } from '../protocol/records.js';

const IMAGE_TYPES: ReadonlySet<unknown> = new Set(['image/png', 'image/jpeg', 'image/gif', 'image/webp']);

export function fieldsOf(value: unknown): Record<string, unknown> {
  return isRecord(value) ? value : {};
}

/** Returns a string as it is, an object's `text`, or else the value as JSON. */
export function textOf(value: unknown): string {
  const text = fieldsOf(value).text ?? value ?? '';
  return wellFormed(typeof text === 'string' ? text : JSON.stringify(value));
}

/** Returns the content's text and images as blocks, without blank ones. */
export function blocksOf(content: unknown): (TextContent | ImageContent)[] {
  const { images } = fieldsOf(content);
  const blocks: (TextContent | ImageContent)[] = [];
  for (const item of [content, Array.isArray(images) ? images.filter(isImage) : []].flat()) {
    if (isImage(item)) {
      blocks.push({ type: 'image', data: item.data, mimeType: item.mimeType });
    } else {
      const text = textOf(item);
      if (text.trim()) blocks.push({ type: 'text', text });
    }
  }
  return blocks;
}

/** Returns the instruction files that came with a tool's result. */
export function instructionsOf(content: unknown): InstructionFile[] {
  const { instructions } = fieldsOf(content);
  const isFile = (file: Record<string, unknown>) => typeof file.path === 'string' && typeof file.text === 'string';
  return Array.isArray(instructions) ? instructions.filter((file) => isFile(fieldsOf(file))) : [];
}

/** Whether a tool's result is that of a confined session's call which ran outside the sandbox. */
export function ranOutside(content: unknown): boolean {
  return fieldsOf(fieldsOf(content).details).outsideSandbox === true;
}

export interface UsageTotal extends TokenUsage {
  /** Only some of the tokens had a price. */
  isCostPartial?: boolean;
}

export function noUsage(): UsageTotal {
  return { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
}

/** Adds a stored `usage` to a total, and returns that. */
export function addUsage(total: UsageTotal, usage: unknown): UsageTotal {
  const { output, cost } = fieldsOf(usage);
  if (total.output > 0 && output && (total.cost === undefined) !== (cost === undefined)) total.isCostPartial = true;
  for (const kind of ['input', 'output', 'cacheRead', 'cacheWrite', 'cost'] as const) {
    const amount = fieldsOf(usage)[kind];
    if (typeof amount === 'number') total[kind] = (total[kind] ?? 0) + amount;
  }
  return total;
}

function isImage(value: unknown): value is ImageContent {
  const { data, mimeType } = fieldsOf(value);
  return typeof data === 'string' && IMAGE_TYPES.has(mimeType);
}

/** Replaces lone surrogates, since providers refuse JSON that holds one. */
export function wellFormed(text: string): string {
  return text.replace(/\p{Surrogate}/gu, '\ufffd');
}

/** Keeps the beginning and the end, `chars` in all. */
export function cutMiddle(text: string, chars: number): string {
  const mark = `\n[… ${text.length - chars} characters left out …]\n`;
  if (text.length <= chars + mark.length) return text;
  const head = Math.ceil(chars / 2);
  return wellFormed(text.slice(0, head) + mark + text.slice(text.length - (chars - head)));
}

/** A copy of JSON data with each string value changed. */
export function mapStrings<T>(value: T, change: (text: string) => string): T {
  if (typeof value === 'string') return change(value) as T;
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, change)) as T;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [wellFormed(key), mapStrings(item, change)]),
  ) as T;
}
