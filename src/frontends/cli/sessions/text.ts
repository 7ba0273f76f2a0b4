// Shows a session's messages on a terminal.
import { printableExactly } from '../../../base/runtime/printable.js';
import {
  blocksOf,
  fieldsOf,
  instructionsOf,
  ranOutside,
  textOf,
  type UsageTotal,
} from '../../../sessions/agent/stored-content.js';
import type { ToolCallPart } from '../../../sessions/protocol/records.js';
import { formatSize } from '../../../tools/text/messages.js';

const MAX_LINE_CHARS = 160;
const PREVIEW_LINES = 6;
/** The argument that says most about a call comes first. */
const LEADING_ARGUMENTS = ['command', 'pattern', 'query', 'path'];

export function oneLine(text: string, maxChars = MAX_LINE_CHARS): string {
  const trimmed = text.trim();
  const characters = [...trimmed.slice(0, maxChars * 4).replace(/\s+/g, ' ')];
  const isCut = characters.length > maxChars || trimmed.length > maxChars * 4;
  return printableExactly(characters.slice(0, maxChars).join('')) + (isCut ? '…' : '');
}

/** A reply's text, without its thinking. Content of another program's shape is shown as it is. */
export function replyText(content: unknown): string {
  const { parts } = fieldsOf(content);
  if (!Array.isArray(parts)) return textOf(content);
  return parts.map((part) => (fieldsOf(part).type === 'text' ? textOf(part) : '')).join('');
}

/** A line for each image of a prompt. */
export function imageLines(content: unknown): string[] {
  return blocksOf(content).flatMap((block) =>
    block.type === 'image' ? `[${block.mimeType}, ${formatSize(Buffer.byteLength(block.data, 'base64'))}]` : [],
  );
}

/** The tokens of some messages, with their cost if it is known. Returns undefined if none has a count. */
export function usageLine(usage: UsageTotal): string | undefined {
  const { input, output, cacheRead, cacheWrite, cost, isCostPartial } = usage;
  const count = (tokens: number) => tokens.toLocaleString('en-US');
  const read = input + cacheRead + cacheWrite;
  if (read + output === 0) return undefined;
  const cached = cacheRead > 0 ? ` (${count(cacheRead)} cached)` : '';
  const price = cost === undefined ? '' : `, ${isCostPartial ? 'at least ' : ''}$${cost.toFixed(cost < 0.1 ? 4 : 2)}`;
  return `${count(read)} tokens in${cached}, ${count(output)} out${price}`;
}

export function callLines(content: unknown): string[] {
  const { parts } = fieldsOf(content);
  const calls: ToolCallPart[] = Array.isArray(parts) ? parts.filter((part) => fieldsOf(part).type === 'toolCall') : [];
  return calls.map(({ name, args }) => {
    const values = fieldsOf(args);
    const leading = LEADING_ARGUMENTS.flatMap((key) => (typeof values[key] === 'string' ? [values[key]] : []));
    return `→ ${oneLine(`${textOf(name)} ${leading.length > 0 ? leading.join(' ') : JSON.stringify(values)}`)}`;
  });
}

/** A call's result, and the instruction files that came with it. */
export function resultLines(content: unknown): string[] {
  return [...outputLines(content), ...instructionsOf(content).map(({ path }) => `  with ${oneLine(path)}`)];
}

/** A command's last lines, an error's first, and else one line or a count. */
function outputLines(content: unknown): string[] {
  const { name, isError } = fieldsOf(content);
  const lines = textOf(content).trim().split('\n');
  const mark = ranOutside(content) ? ' [outside the sandbox]' : '';
  const label = `← ${oneLine(textOf(name) || 'tool')}${mark}${isError ? ' failed' : ''}:`;
  if (lines.length === 1) return [`${label} ${oneLine(lines[0], MAX_LINE_CHARS * 2)}`.trimEnd()];
  const shown =
    name === 'bash' || name === 'job' ? lines.slice(-PREVIEW_LINES) : lines.slice(0, isError ? PREVIEW_LINES : 0);
  return [`${label} ${lines.length} lines`, ...shown.map((line) => `  ${oneLine(line)}`)];
}

/** Serialises a value, also escaping the control characters from U+007F on, which some terminals obey. */
export function toJson(value: unknown): string {
  return JSON.stringify(value).replace(/\p{Cc}/gu, (character) => `\\u00${character.charCodeAt(0).toString(16)}`);
}
