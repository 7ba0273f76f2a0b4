// The backends that copy or clone the original twice: once to work in, and once as the baseline.
import { chmodSync } from 'node:fs';
import { toText } from '../../../base/os/byte-path.js';
import { cloneFolder, loadBlockCloner } from '../../../base/os/volumes.js';
import { quoted } from '../../../base/runtime/errors.js';
import { failedWith } from '../../../base/runtime/system-error.js';
import { unavailable } from '../errors.js';
import { type Backend, baseOf, draftOf, needsMounted, needsPlatform, needsToBeOn, type ViewPaths } from './backend.js';
import type { FileCopier } from './copy-job.js';

const REFLINK_TYPES = ['btrfs', 'xfs', 'bcachefs', 'ocfs2', 'zfs'];
const REFLINK_FILE_SYSTEM = 'file system with reflinks';

/** A plain copy of the working tree, which works anywhere. */
export const rcopy: Backend = {
  name: 'rcopy',
  baseline: 'copy',
  probe: () => undefined,
  async start(view, cancellation) {
    const { copyFileByFile } = await import('./file-by-file.js');
    return copyFileByFile(view, { clones: false, borrowsObjects: true }, cancellation);
  },
};

/** Each file is a reflink: it shares the original's blocks until one of them is written. */
export const linuxReflink: Backend = {
  name: 'reflink',
  baseline: 'copy',
  sharesBlocks: true,
  probe: () => needsMounted(REFLINK_TYPES, REFLINK_FILE_SYSTEM),
  refuse: (original) => needsToBeOn(original, REFLINK_TYPES, REFLINK_FILE_SYSTEM),
  async start(view, cancellation) {
    const { copyFileByFile } = await import('./file-by-file.js');
    return cloning(this.name, view, () => copyFileByFile(view, { clones: true }, cancellation));
  },
};

/** Each file is a block clone, on ReFS or a Dev Drive. This has not been run. */
export const windowsBlockClone: Backend = {
  name: 'block-clone',
  baseline: 'copy',
  sharesBlocks: true,
  probe: () => needsPlatform('Windows'),
  async start(view, cancellation) {
    const { copyFileByFile } = await import('./file-by-file.js');
    const clone = await loadBlockCloner();
    const copier: FileCopier = ({ location, stats }, target) => {
      clone(toText(location), toText(target), stats.size);
      chmodSync(toText(target), stats.mode);
    };
    return cloning(this.name, view, () => copyFileByFile(view, { clones: true, copier }, cancellation));
  },
};

/** APFS clones a whole folder in one call. This has not been run. */
export const apfs: Backend = {
  name: 'apfs',
  baseline: 'copy',
  sharesBlocks: true,
  probe: () => needsPlatform('macOS'),
  async start(view) {
    await cloning(this.name, view, async () => {
      await cloneFolder(view.original, baseOf(view));
      await cloneFolder(baseOf(view), draftOf(view));
    });
  },
};

/** Runs `work`. On a volume that cannot clone it fails with `ISO_UNAVAILABLE`, so that another backend is tried. */
async function cloning<T>(backend: string, { original, path }: ViewPaths, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (!failedWith(error, 'ENOTSUP', 'EOPNOTSUPP', 'EXDEV', 'EINVAL', 'ENOTTY', 'ENOSYS')) throw error;
    const { code } = error as NodeJS.ErrnoException;
    throw unavailable(`${backend}: files cannot be cloned from ${quoted(original)} to ${quoted(path)} (${code})`);
  }
}
