// The lines of a transcript, as docs/internals/transcripts.md describes them.
import { isUtf8 } from 'node:buffer';
import { z } from 'zod';
import { RpcError } from '../../../protocol/errors.js';
import { newMessage, permissionMode } from '../../../protocol/host-methods.js';
import { MAX_LINE_BYTES } from '../../../protocol/limits.js';
import { id } from '../../../protocol/methods.js';
import type { ToolResult } from '../../../protocol/records.js';

/** The latest version that can be read. A file states the earliest one that has all of its records. */
export const FORMAT_VERSION = 2;
/** The most bytes in a record. It leaves room in a protocol message for the session and its turns. */
export const MAX_RECORD_BYTES = MAX_LINE_BYTES - (4 << 20);
/** How deeply content may nest: well within what `JSON.stringify` can do in every process that passes it on. */
export const MAX_DEPTH = 1000;
export const MAX_ERROR_LENGTH = 4000;

const at = z.number();
const root = z.string().min(1).max(32_768);
/** An isolated session's view, and the folder that it is a copy of. That holds the root. */
const view = z.object({ path: root, original: root });
const settings = { title: z.string().max(1000), permissionMode, at };
const call = { turnId: id, callId: id, at };
const message = { ...newMessage.shape, turnId: id, at };
const version = z.int().min(1).max(FORMAT_VERSION);

const storedRecord = z.discriminatedUnion('type', [
  z.object({
    version,
    type: z.literal('session'),
    root,
    view: view.optional(),
    forkedFrom: id.optional(),
    ...settings,
  }),
  z.object({ type: z.literal('settings'), ...settings }),
  /** It repeats the root and the view, without which a damaged header would cost the whole session. */
  z.object({
    type: z.literal('turn'),
    turnId: id,
    messageId: id.optional(),
    permissionMode: permissionMode.optional(),
    root: root.optional(),
    view: view.optional(),
    at,
  }),
  z.object({
    type: z.literal('turnEnd'),
    turnId: id,
    status: z.enum(['completed', 'aborted', 'failed', 'interrupted']),
    error: z.string().max(MAX_ERROR_LENGTH).optional(),
    at,
  }),
  z.object({ type: z.literal('message'), seq: z.int().positive(), partial: z.boolean().optional(), ...message }),
  z.object({ type: z.literal('toolStart'), name: id, ...call }),
  z.object({
    type: z.literal('toolResult'),
    result: z.custom<ToolResult>((value) => value instanceof Object),
    ...call,
  }),
  /** The only line of a checkpoint's file. */
  z.object({ version, type: z.literal('checkpoint'), ...message }),
]);

export type StoredRecord = z.infer<typeof storedRecord>;
export type StoredView = z.infer<typeof view>;
export type RecordOf<Type extends StoredRecord['type']> = Extract<StoredRecord, { type: Type }>;

/** For each type, the first version in which such a record can be read. An older reader would take it for damage. */
const SINCE: { [Type in StoredRecord['type']]: (record: RecordOf<Type>) => number } = {
  session: versionOfStart,
  settings: versionOfMode,
  turn: versionOfStart,
  turnEnd: () => 1,
  message: versionOfMessage,
  toolStart: () => 1,
  toolResult: () => 1,
  checkpoint: () => 1,
};

function versionOfMessage({ role, content }: RecordOf<'message'>): number {
  const hasImages = role === 'user' && Array.isArray((content as { images?: unknown } | null)?.images);
  return role === 'summary' || role === 'usage' || hasImages ? 2 : 1;
}

/** A reader that knows no views would let an isolated session work in the project itself. */
function versionOfStart(record: RecordOf<'session' | 'turn'>): number {
  return record.view ? 2 : versionOfMode(record);
}

function versionOfMode({ permissionMode = 'ask' }: { permissionMode?: string }): number {
  return ['ask', 'accept-edits', 'auto'].includes(permissionMode) ? 1 : 2;
}

/** The earliest version that has all these records. */
export function versionFor(records: StoredRecord[]): number {
  const since = (record: StoredRecord) => (SINCE[record.type] as (record: StoredRecord) => number)(record);
  return records.reduce((latest, record) => Math.max(latest, since(record)), 1);
}

/** A transcript's first record, with the version that it and the `others` need. */
export function headerRecord(
  fields: Omit<RecordOf<'session'>, 'version' | 'type'>,
  others: StoredRecord[] = [],
): RecordOf<'session'> {
  const header = { version: 1, type: 'session' as const, ...fields };
  return { ...header, version: versionFor([header, ...others]) };
}

/** The record's line, with its LF. It refuses what could not be read back unchanged. */
export function encodeRecord(record: StoredRecord): Buffer {
  checkPayload(record);
  const line = Buffer.from(`${JSON.stringify(record)}\n`);
  if (line.length <= MAX_RECORD_BYTES) return line;
  const limit = `${MAX_RECORD_BYTES >> 20} MiB`;
  throw new RpcError('TOO_LARGE', `A message may take at most ${limit} as JSON, and this takes ${line.length} bytes`);
}

/** Parses a line. Returns undefined for a damaged one. */
export function decodeRecord(line: Buffer): StoredRecord | undefined {
  try {
    if (!isUtf8(line)) return undefined;
    const record = storedRecord.parse(JSON.parse(decodeLine(line)));
    checkPayload(record);
    return record;
  } catch {
    return undefined;
  }
}

/** The version that a file's first line states, if it is a later one. The rest of the line may be anything. */
export function newerVersionIn(firstLine: Buffer): number | undefined {
  const stated = Number(
    /^\s*\{(?:[^{]*,)?\s*"version"\s*:\s*(\d+)/.exec(decodeLine(firstLine.subarray(0, 1 << 16)))?.[1],
  );
  return stated > FORMAT_VERSION ? stated : undefined;
}

/** Decodes a line, without the byte order mark that an editor may have added. JSON allows the CR of a CRLF. */
export function decodeLine(line: Buffer): string {
  return line.toString('utf8', line[0] === 0xef && line[1] === 0xbb && line[2] === 0xbf ? 3 : 0);
}

function checkPayload(record: StoredRecord): void {
  if (record.type === 'toolResult') checkValue(record.result, 0);
  if (record.type !== 'message' && record.type !== 'checkpoint') return;
  if (record.content === undefined) throw new RpcError('INVALID_PARAMS', 'A message needs a content');
  checkValue(record.content, 0);
}

function checkValue(value: unknown, depth: number): void {
  if (value === Infinity || value === -Infinity) {
    throw new RpcError('INVALID_PARAMS', 'A number in the content is too large for a 64-bit float');
  }
  if (typeof value !== 'object' || value === null) return;
  if (depth === MAX_DEPTH) throw new RpcError('INVALID_PARAMS', `Content may nest at most ${MAX_DEPTH} levels deep`);
  for (const inner of Array.isArray(value) ? value : Object.values(value)) checkValue(inner, depth + 1);
}
