import { createRequire } from 'node:module';
import { join } from 'node:path';
import type { Contender } from './contender.js';
import { type Library, libraryContender } from './library.js';

export const piNativesPackage = '@oh-my-pi/pi-natives-linux-x64';

/** pi-natives does not search a larger file in full. */
export const piNativesMaxFileBytes = 4 * 1024 * 1024;

/** pi-natives' own loader needs Bun, so this loads the addon directly. */
export function loadPiNatives<Addon>(nodeModules: string): Addon {
  const addon = createRequire(import.meta.url)(join(nodeModules, piNativesPackage, 'pi_natives.linux-x64-modern.node'));
  addon.__ompInstallTokioRuntime();
  return addon;
}

export function load(nodeModules: string): Contender {
  return libraryContender(loadPiNatives<Library<number>>(nodeModules));
}
