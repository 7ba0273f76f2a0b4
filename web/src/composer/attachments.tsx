// The images of a draft: how they get there, and how they look.
import { useEffect, useEffectEvent, useRef, useState } from 'react';
import { MAX_PROMPT_IMAGE_BYTES, MAX_PROMPT_IMAGES } from '../../../src/sessions/protocol/limits.js';
import type { ToolImage } from '../../../src/sessions/protocol/records.js';
import { IconButton } from '../base/button.js';
import { messageOf } from '../base/note.js';
import { Thumbnail } from '../conversation/images.js';
import { readDraft, updateDraft } from './draft.js';
import { imageOfFile } from './image-file.js';
import { loadImage, storeImage } from './image-store.js';

/** Adds files to the session's draft, among them those that are dropped anywhere on the page. */
export function useAttaching(sessionId: string) {
  const [reading, setReading] = useState(0);
  const [errors, setErrors] = useState<string[]>([]);
  const [isDragging, setDragging] = useState(false);
  const last = useRef(Promise.resolve());
  const attach = (files: File[]) => {
    setErrors([]);
    setReading((count) => count + files.length);
    // One at a time, so that they keep their order and each is counted against the limits.
    for (const file of files) {
      last.current = last.current
        .then(() => addToDraft(sessionId, file))
        .catch((error) => setErrors((earlier) => [...new Set([...earlier, messageOf(error)])].slice(0, 5)))
        .finally(() => setReading((count) => count - 1));
    }
  };
  const onDrag = useEffectEvent((event: DragEvent) => {
    if (!event.dataTransfer?.types.includes('Files')) return;
    // The browser would leave the page for the file.
    event.preventDefault();
    setDragging(event.type === 'dragover');
    if (event.type === 'drop') attach([...event.dataTransfer.files]);
  });
  useEffect(() => {
    const stop = new AbortController();
    for (const name of ['dragover', 'dragleave', 'drop'] as const) {
      addEventListener(name, (event) => onDrag(event), { signal: stop.signal });
    }
    return () => stop.abort();
  }, []);
  return { attach, isDragging, isReading: reading > 0, error: errors.join('\n'), dismiss: () => setErrors([]) };
}

async function addToDraft(sessionId: string, file: File): Promise<void> {
  const earlier = await Promise.all(readDraft(sessionId).imageIds.map(loadImage));
  if (earlier.length >= MAX_PROMPT_IMAGES) throw new Error(`A message takes at most ${MAX_PROMPT_IMAGES} images.`);
  const image = await imageOfFile(file);
  const bytes = [...earlier, image].reduce((sum, one) => sum + (one?.data.length ?? 0) * 0.75, 0);
  if (bytes > MAX_PROMPT_IMAGE_BYTES) {
    throw new Error(`${file.name} was left out: a message takes ${MAX_PROMPT_IMAGE_BYTES >> 20} MiB of images.`);
  }
  const id = await storeImage(image);
  updateDraft(sessionId, { imageIds: [...readDraft(sessionId).imageIds, id] });
}

export function AttachButton({ onFiles }: { onFiles(files: File[]): void }) {
  const input = useRef<HTMLInputElement>(null);
  return (
    <>
      <IconButton icon="image" label="Attach images" onClick={() => input.current?.click()} />
      <input
        ref={input}
        type="file"
        accept="image/*"
        multiple
        hidden
        onChange={({ target }) => {
          onFiles([...(target.files ?? [])]);
          target.value = '';
        }}
      />
    </>
  );
}

interface StoredImagesProps {
  ids?: string[];
  /** Another is on its way. */
  isReading?: boolean;
  onRemove?(id: string): void;
}

export function StoredImages({ ids = [], isReading, onRemove }: StoredImagesProps) {
  if (ids.length === 0 && !isReading) return null;
  return (
    <div className="thumbnails">
      {ids.map((id, index) => (
        <div key={id} className="attachment">
          <StoredImage id={id} name={`Image ${index + 1}`} />
          {onRemove && (
            <IconButton
              variant="plain"
              icon="close"
              className="small"
              label={`Remove image ${index + 1}`}
              onClick={() => onRemove(id)}
            />
          )}
        </div>
      ))}
      {isReading && (
        <span className="thumbnail faint" role="status">
          Reading…
        </span>
      )}
    </div>
  );
}

function StoredImage({ id, name }: { id: string; name: string }) {
  const [image, setImage] = useState<ToolImage | 'lost'>();
  useEffect(() => void loadImage(id).then((loaded) => setImage(loaded ?? 'lost')), [id]);
  if (typeof image === 'object') return <Thumbnail image={image} name={name} />;
  return <span className="thumbnail faint">{image && 'No longer stored'}</span>;
}
