// The tree as plain data for the index file.
import type { BytePath } from '../../os/byte-path.js';
import type { StoredFiles } from './file-table.js';
import { Folder, foldersOf } from './folder.js';
import { FolderListing } from './folder-listing.js';
import type { LiveTree } from './live-tree.js';

/** Folders are in the order of `foldersOf`, which their listings decide. */
export interface StoredTree {
  files: StoredFiles;
  names: BytePath[];
  cellCounts: Int32Array;
  cells: Int32Array;
}

export function storeTree(tree: LiveTree): StoredTree {
  const listings = foldersOf(tree.root).map(({ listing }) => listing);
  const cellCounts = Int32Array.from(listings, (listing) => listing.cells.length);
  const cells = new Int32Array(cellCounts.reduce((sum, count) => sum + count, 0));
  let end = 0;
  for (const listing of listings) {
    cells.set(listing.cells, end);
    end += listing.cells.length;
  }
  return { files: tree.files.toStored(), names: listings.map(({ names }) => names), cellCounts, cells };
}

/** Fills a new tree. Nothing in it is trusted before its first scan. */
export function restoreTree({ root, files }: LiveTree, stored: StoredTree): void {
  files.restore(stored.files);
  const folders = [root];
  let end = 0;
  for (const [number, folder] of folders.entries()) {
    const cells = stored.cells.subarray(end, end + stored.cellCounts[number]);
    end += cells.length;
    const listing = new FolderListing({ names: stored.names[number], cells }, (name) => new Folder(folder, name));
    folder.listing = listing;
    for (const subfolder of listing.subfolders) folders.push(subfolder);
    for (let index = 0; index < listing.length; index++) {
      if (listing.fileAt(index) >= 0) files.place(listing.fileAt(index), folder, index);
    }
  }
}
