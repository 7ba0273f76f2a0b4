// Extracts a PDF's text with PDF.js. It runs in a thread of its own, which is ended when it takes too much time or memory.
import { createHash } from 'node:crypto';
import { Worker } from 'node:worker_threads';
import type { PdfPage } from './pdf-main.js';

const TIMEOUT_MS = 30_000;
const MAX_HEAP_MB = 512;
/** Decompressed streams lie outside the heap, so the growth of the whole process is watched too. */
const MAX_GROWTH_BYTES = 1 << 30;
const MAX_TEXT_CHARACTERS = 16 << 20;
const POLL_MS = 50;

export interface PdfText {
  pages: PdfPage[];
  /** The number of pages, or 0 if the file could not be opened. */
  pageCount: number;
  /** Why `pages` has fewer than all. */
  failure?: string;
}

/** The latest extraction is kept, since a long text is read in several calls. */
let latest: { digest: string; text: PdfText } | undefined;

export function isPdf(head: Buffer, path: string): boolean {
  // Readers accept other bytes before the header, but so would any text that mentions it.
  const start = head.toString('latin1', 0, 1024).search(/%PDF-\d/);
  return start === 0 || (start > 0 && /\.pdf$/i.test(path));
}

export async function pdfText(bytes: Buffer, signal: AbortSignal): Promise<PdfText> {
  const digest = createHash('sha256').update(bytes).digest('hex');
  if (latest?.digest === digest) return latest.text;
  const text = await extract(new Uint8Array(bytes), signal);
  signal.throwIfAborted();
  if (text.pages.length > 0) latest = { digest, text };
  return text;
}

function extract(bytes: Uint8Array<ArrayBuffer>, signal: AbortSignal): Promise<PdfText> {
  const thread = new Worker(new URL('./pdf-main.js', import.meta.url), {
    workerData: bytes,
    transferList: [bytes.buffer],
    execArgv: [],
    // The library's warnings must not reach standard output, which may carry a protocol.
    stdout: true,
    stderr: true,
    resourceLimits: { maxOldGenerationSizeMb: MAX_HEAP_MB },
  });
  const text: PdfText = { pages: [], pageCount: 0 };
  const stop = (failure?: string): void => {
    text.failure ??= failure;
    void thread.terminate();
  };
  const [deadline, maxResident] = [performance.now() + TIMEOUT_MS, process.memoryUsage.rss() + MAX_GROWTH_BYTES];
  const watch = setInterval(() => {
    if (signal.aborted) stop();
    else if (performance.now() > deadline) stop('it takes too long');
    else if (process.memoryUsage.rss() > maxResident) stop('it takes too much memory');
  }, POLL_MS);
  let characters = 0;
  thread.on('message', (message: number | PdfPage | string) => {
    if (typeof message === 'string') stop(message);
    else if (typeof message === 'number') text.pageCount = message;
    else {
      characters += message.text.length;
      if (characters > MAX_TEXT_CHARACTERS) stop('it has too much text');
      else text.pages.push(message);
    }
    if (text.pages.length === text.pageCount) stop();
  });
  thread.on('error', ({ message }: Error) => stop(message));
  return new Promise((resolve) => {
    thread.on('exit', () => {
      clearInterval(watch);
      resolve(text);
    });
  });
}
