// The entry point of the thread that reads a PDF. It posts the number of pages, and then each page, or else why it cannot.
import { parentPort, workerData } from 'node:worker_threads';

export interface PdfPage {
  text: string;
  /** The page, or a font that it needs, could not be read. */
  isIncomplete: boolean;
}

let isIncomplete = false;
// PDF.js tells only by a warning that it skips text, as it does for a CJK font whose character map is not embedded.
console.warn = (message) => {
  isIncomplete ||= /translateFont failed|ignoring errors|Invalid stream/.test(message);
};

async function postPages(): Promise<void> {
  const { getDocumentProxy } = await import('unpdf');
  const document = await getDocumentProxy(workerData as Uint8Array);
  parentPort?.postMessage(document.numPages);
  for (let number = 1; number <= document.numPages; number++) {
    // One damaged page must not hide the others.
    const content = await document
      .getPage(number)
      .then((page) => page.getTextContent())
      .catch(() => undefined);
    const text = content?.items.map((item) => ('str' in item ? item.str + (item.hasEOL ? '\n' : '') : '')).join('');
    parentPort?.postMessage({ text: text ?? '', isIncomplete: isIncomplete || !content } satisfies PdfPage);
    isIncomplete = false;
  }
}

postPages().catch(({ name, message }: Error) =>
  parentPort?.postMessage(name === 'PasswordException' ? 'it needs a password' : String(message)),
);
