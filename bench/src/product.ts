import { fileURLToPath } from 'node:url';

export const packageRoot = fileURLToPath(new URL('../../', import.meta.url));
export const underpinBin = fileURLToPath(new URL('../../bin/underpin.js', import.meta.url));
