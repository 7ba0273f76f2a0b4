// Keeps the images of drafts and unsent messages, which are too large for local storage, in IndexedDB. Each has an id,
// and that is what the draft holds. If the database fails, an image lasts until the page is closed.
import type { ToolImage } from '../../../src/sessions/protocol/records.js';
import { randomId } from '../base/random-id.js';

const VERSION = 1;
const inMemory = new Map<string, ToolImage>();
let database: Promise<IDBDatabase> | undefined;

function resultOf<Result>(request: IDBRequest<Result>): Promise<Result> {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

async function inStore<Result>(use: (store: IDBObjectStore) => IDBRequest<Result>): Promise<Result | undefined> {
  try {
    if (!database) {
      const opening = indexedDB.open('underpin', VERSION);
      opening.onupgradeneeded = () => opening.result.createObjectStore('images');
      database = resultOf(opening);
    }
    return await resultOf(use((await database).transaction('images', 'readwrite').objectStore('images')));
  } catch {
    return undefined;
  }
}

/** Resolves with the image's id once it is written, since another tab looks for it as soon as a draft names it. */
export async function storeImage(image: ToolImage): Promise<string> {
  const id = randomId();
  inMemory.set(id, image);
  await inStore((store) => store.put(image, id));
  return id;
}

export async function loadImage(id: string): Promise<ToolImage | undefined> {
  return inMemory.get(id) ?? inStore((store) => store.get(id));
}

export function deleteImages(ids: string[] = []): void {
  for (const id of ids) {
    inMemory.delete(id);
    void inStore((store) => store.delete(id));
  }
}
