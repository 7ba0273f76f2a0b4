import { useCallback, useState } from 'react';
import type { FileChange } from '../../../src/sessions/protocol/records.js';
import { Icon } from '../base/icon.js';
import { Note } from '../base/note.js';
import { useLoaded } from '../base/use-loaded.js';
import { Diffs } from '../code/diff.js';
import { ShowMore } from '../text/show-more.js';
import { Literal } from '../text/visible-text.js';
import type { LoadChanges } from './use-changes.js';

const HIDDEN = { binary: 'The file is binary.', secret: 'The file usually holds secrets, so its lines are not shown.' };

interface FileListProps {
  files: FileChange[];
  /** Without it, a file's diff is that of the whole session. */
  turnId?: string;
  load: LoadChanges;
}

/** Files, each of which opens to its diff. */
export function FileList({ files, turnId, load }: FileListProps) {
  // A file comes twice if someone else edited it in between. Its row then shows both changes.
  const rows = [...Map.groupBy(files, ({ path }) => path)].map(([, changes]) => ({
    ...changes[0],
    isDeleted: changes.at(-1)?.isDeleted,
    isUncertain: changes.some(({ isUncertain }) => isUncertain),
  }));
  return (
    <ShowMore items={rows} step={100}>
      {(shown) => shown.map((file) => <FileRow key={file.path} file={file} turnId={turnId} load={load} />)}
    </ShowMore>
  );
}

function FileRow({ file, ...source }: Omit<FileListProps, 'files'> & { file: FileChange }) {
  const [isOpen, setOpen] = useState(false);
  const status = file.isDeleted ? 'deleted' : file.isNew ? 'added' : 'changed';
  return (
    <div className="changed-file">
      <button type="button" className="row-button" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        <Icon name="chevron" size={12} />
        <Literal text={file.path} />
        {file.isUncertain && <span className="change-status uncertain">uncertain</span>}
        <span className={`change-status ${status}`}>{status}</span>
      </button>
      {isOpen && <FileDiffs path={file.path} {...source} />}
    </div>
  );
}

function FileDiffs({ path, turnId, load }: Omit<FileListProps, 'files'> & { path: string }) {
  const { value, error } = useLoaded(useCallback(() => load({ turnId, path }), [load, turnId, path]));
  if (error) return <Note tone="danger">{error}</Note>;
  if (!value) return <Note busy>Loading the change</Note>;
  return value.files.map((file, index) => (
    <div key={index}>
      {(file.diff || file.truncated) && <Diffs changes={[file]} />}
      {remarksOn(file).map((remark) => (
        <p key={remark} className="change-note">
          {remark}
        </p>
      ))}
    </div>
  ));
}

function remarksOn({ diff, truncated, hidden, oldMode, newMode, isUncertain }: FileChange): string[] {
  const [from, to] = [oldMode, newMode].map((mode) =>
    mode?.startsWith('12') ? 'a link' : mode && `mode ${mode.slice(-3)}`,
  );
  const remarks = [
    from && to ? from !== to && `It went from ${from} to ${to}.` : (from ?? to) === 'a link' && 'It is a link.',
    hidden && HIDDEN[hidden],
    isUncertain && 'It changed while something else could write it, so this may not be the session’s work.',
  ].filter((remark) => typeof remark === 'string');
  return remarks.length > 0 || diff || truncated ? remarks : ['No lines differ.'];
}
