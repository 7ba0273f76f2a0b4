// Turns what an MCP tool answered into a result for the model.
import { closeSync, writeFileSync } from 'node:fs';
import type { CallToolResult } from '@modelcontextprotocol/client';
import type { ToolImage, ToolResult } from '../../../tools/details.js';
import type { OverflowFolder } from '../../../tools/shell/overflow-folder.js';
import { formatSize } from '../../../tools/text/messages.js';
import { MAX_BODY_BYTES, shortened, withNotes } from '../../../tools/text/page.js';
import { imageOf } from '../../protocol/prompt-images.js';
import type { SecretFilter } from '../../settings/secret-filter.js';
import { HIDDEN_NOTE } from './hiding.js';

const MAX_IMAGES = 5;

export async function resultOf(
  answer: CallToolResult,
  filter: SecretFilter,
  overflow: OverflowFolder,
  wasRestarted: boolean,
): Promise<ToolResult> {
  const texts: string[] = [];
  const images: ToolImage[] = [];
  const notes: string[] = [];
  const addBinary = (data: string, mimeType = 'binary'): void => {
    const bytes = Buffer.from(data, 'base64');
    const image = images.length < MAX_IMAGES ? imageOf(bytes) : undefined;
    // An image that a provider refuses would fail every later request.
    if (typeof image === 'object') images.push(image);
    else notes.push(`${formatSize(bytes.length)} of ${filter.text(mimeType)} data cannot be shown.`);
  };
  for (const block of answer.content ?? []) {
    if (block.type === 'text') texts.push(block.text);
    else if (block.type === 'resource_link') texts.push([block.uri, block.name, block.description].join(' ').trim());
    else if (block.type !== 'resource') addBinary(block.data, block.mimeType);
    else if ('text' in block.resource) texts.push(`${block.resource.uri}:\n${block.resource.text}`);
    else addBinary(block.resource.blob, block.resource.mimeType);
  }
  // A server that gives both puts the same in each.
  if (texts.length === 0 && answer.structuredContent !== undefined)
    texts.push(JSON.stringify(answer.structuredContent));
  const given = texts.join('\n');
  const whole = await filter.longText(given);
  if (whole !== given) notes.push(HIDDEN_NOTE);
  const body = shortened(whole, MAX_BODY_BYTES);
  if (body !== whole) notes.push(`Cut, from ${formatSize(Buffer.byteLength(whole))}. ${saved(whole, overflow)}`);
  if (!whole && notes.length === 0) notes.push(images.length > 0 ? 'The result is an image.' : 'The result is empty.');
  if (wasRestarted) notes.push('The server was started again before this call, so it may have lost its state.');
  return { text: withNotes(body, notes), ...(images.length > 0 && { images }), details: {}, isError: !!answer.isError };
}

function saved(text: string, overflow: OverflowFolder): string {
  try {
    const { path, descriptor } = overflow.create();
    try {
      writeFileSync(descriptor, text);
    } finally {
      closeSync(descriptor);
    }
    return `All of it is in ${path}.`;
  } catch (error) {
    return `The rest could not be saved: ${(error as Error).message}`;
  }
}
