// Finds and loads the images that a prompt names in a terminal. They are read here, on the user's machine, so that they
// also reach a remote host.
import { createReadStream, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { isWithin, throughLinksIfPossible } from '../../../base/os/paths.js';
import { quoted, UnderpinError } from '../../../base/runtime/errors.js';
import { describeSystemError } from '../../../base/runtime/system-error.js';
import { MAX_IMAGE_BYTES, MAX_PROMPT_IMAGE_BYTES, MAX_PROMPT_IMAGES } from '../../../sessions/protocol/limits.js';
import { imageBytes, imageOf } from '../../../sessions/protocol/prompt-images.js';
import type { ToolImage } from '../../../sessions/protocol/records.js';

const DOWNLOAD_MS = 30_000;
const WEB_ADDRESS = /^https?:\/\//i;
const EXTENSION = String.raw`\.(?:png|jpe?g|gif|webp)`;
const IMAGE_NAME = new RegExp(`${EXTENSION}$`, 'i');
/** A quoted name, or a word in which a backslash escapes a character. Terminals write a dropped file in both ways. */
const NAME = new RegExp(
  String.raw`(?<![^\s([])(?<mark>@?)(?:(?<quote>["'\x60])(?<inQuotes>(?:(?!\k<quote>).){1,1024}${EXTENSION})\k<quote>|(?<word>(?:\\.|[^ \t\r\n]){1,4096}))`,
  'gi',
);
/** What may stand around a name in a sentence, or in a Markdown link. */
const AROUND = /^(?:!?\[[^\]]*\]\(|[(["'`]{1,4})|[.,;:!?)\]"'`]{1,4}$/g;

export interface ImageOptions {
  /** Where a relative path starts. By default, the process's folder. */
  cwd?: string;
  signal?: AbortSignal;
}

/** Loads an image by its path, or its `file:`, `http:` or `https:` address. Rejects with an error that names it. */
export async function loadImage(name: string, { cwd = '.', signal }: ImageOptions = {}): Promise<ToolImage> {
  let image: ToolImage | string;
  try {
    const chunks = WEB_ADDRESS.test(name) ? await download(name, signal) : readFile(pathOf(name, cwd), signal);
    image = imageOf(await startOf(chunks));
  } catch (error) {
    signal?.throwIfAborted();
    const { code = '', syscall, message, cause } = error as NodeJS.ErrnoException;
    const reason = syscall ? describeSystemError(code) : (cause as Error | undefined)?.message || message;
    throw new UnderpinError('UNREADABLE', `Cannot load the image ${quoted(name)}: ${reason}`);
  }
  if (typeof image === 'string') throw new UnderpinError('INVALID_ARGUMENT', `${quoted(name)} ${image}`);
  return image;
}

export interface LoadedImages {
  images: ToolImage[];
  names: string[];
  /** Why others are not attached. */
  notes: string[];
}

/**
 * Loads the images that a typed prompt names: each file with an image's extension that exists, and each address after an
 * `@`. One after an `@` must load and fit. Any other need not, since the prompt may only speak of it.
 */
export async function loadNamedImages(text: string, options: ImageOptions = {}): Promise<LoadedImages> {
  const named = [...imageNames(text, options.cwd ?? '.')];
  const wanted = named.length > MAX_PROMPT_IMAGES ? named.filter(([, isMarked]) => isMarked) : named;
  const loaded = await loadImages(wanted, options);
  if (wanted.length < named.length)
    loaded.notes.push(`The prompt names over ${MAX_PROMPT_IMAGES} images, so only those after an @ are attached`);
  return loaded;
}

/**
 * Loads a single turn's images: those of `--image`, and the files in `root` that the prompt names after an `@`. A program may
 * pass anyone's text, so the prompt fetches nothing, and reaches only what the model could read anyway.
 */
export function loadTurnImages(prompt: string, flagged: string[], root: string): Promise<LoadedImages> {
  const isInRoot = (name: string) =>
    isFile(name, '.') && isWithin(throughLinksIfPossible(pathOf(name, '.')), throughLinksIfPossible(resolve(root)));
  const marked = [...imageNames(prompt, '.')].flatMap(([name, isMarked]) =>
    isMarked && !flagged.includes(name) && isInRoot(name) ? [name] : [],
  );
  const names = [...flagged, ...marked.slice(0, Math.max(0, MAX_PROMPT_IMAGES - flagged.length))];
  return loadImages(names.map((name) => [name, flagged.includes(name)]));
}

/** Rejects if an image that is required does not load, or does not fit a prompt. */
async function loadImages(
  wanted: [name: string, isRequired: boolean][],
  options: ImageOptions = {},
): Promise<LoadedImages> {
  if (wanted.length > MAX_PROMPT_IMAGES)
    throw new UnderpinError('LIMIT_EXCEEDED', `A prompt takes at most ${MAX_PROMPT_IMAGES} images`);
  const loaded: LoadedImages = { images: [], names: [], notes: [] };
  for (const [name, isRequired] of wanted) {
    try {
      const image = await loadImage(name, options);
      if (imageBytes([...loaded.images, image]) > MAX_PROMPT_IMAGE_BYTES) {
        const limit = `${MAX_PROMPT_IMAGE_BYTES >> 20} MiB`;
        throw new UnderpinError('LIMIT_EXCEEDED', `${quoted(name)} would take the prompt's images over ${limit}`);
      }
      loaded.images.push(image);
      loaded.names.push(name);
    } catch (error) {
      if (isRequired || !(error instanceof UnderpinError)) throw error;
      loaded.notes.push(`${error.message}, so it is not attached`);
    }
  }
  return loaded;
}

/** Each image that a text names, and whether an `@` marks it. */
export function imageNames(text: string, cwd: string): Map<string, boolean> {
  const names = new Map<string, boolean>();
  for (const { groups = {} } of text.matchAll(NAME)) {
    const { mark, inQuotes, word } = groups;
    const written = inQuotes ?? word.replace(AROUND, '');
    let name: string | undefined;
    if (WEB_ADDRESS.test(written)) {
      // An address is fetched only on request: a pasted log may hold any.
      name = mark ? written : undefined;
    } else if (IMAGE_NAME.test(written)) {
      const spellings = [written, written.replace(/\\(.)/g, '$1')];
      name = spellings.find((spelling) => isFile(spelling, cwd)) ?? (mark ? written : undefined);
    }
    if (name) names.set(name, names.get(name) || mark !== '');
  }
  return names;
}

function pathOf(name: string, cwd: string): string {
  if (/^file:/i.test(name)) return fileURLToPath(name);
  return /^~[/\\]/.test(name) ? join(homedir(), name.slice(2)) : resolve(cwd, name);
}

function isFile(name: string, cwd: string): boolean {
  try {
    return statSync(pathOf(name, cwd)).isFile();
  } catch {
    return false;
  }
}

function readFile(path: string, signal: AbortSignal | undefined): AsyncIterable<Uint8Array> {
  // Opening a named pipe would wait for a writer.
  if (!statSync(path).isFile()) throw new Error('it is not a file');
  return createReadStream(path, { signal });
}

async function download(url: string, signal: AbortSignal | undefined): Promise<AsyncIterable<Uint8Array>> {
  const timeout = AbortSignal.timeout(DOWNLOAD_MS);
  const response = await fetch(url, { signal: signal ? AbortSignal.any([signal, timeout]) : timeout });
  if (response.ok && response.body) return response.body;
  await response.body?.cancel();
  throw new Error(`the server answered ${response.status}`);
}

/** Reads no further than it takes to know that an image is too large. */
async function startOf(chunks: AsyncIterable<Uint8Array>): Promise<Buffer> {
  const kept: Uint8Array[] = [];
  let length = 0;
  for await (const chunk of chunks) {
    kept.push(chunk);
    length += chunk.length;
    if (length > MAX_IMAGE_BYTES) break;
  }
  return Buffer.concat(kept);
}
