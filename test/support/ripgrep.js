import { rgPath } from '@vscode/ripgrep';

/** The oracle: ripgrep 15. The pinned package carries the binary, so the tests need no download and no PATH entry. */
export const ripgrepPath = rgPath;
