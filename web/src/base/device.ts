import { useSyncExternalStore } from 'react';

/** Whether the sidebar and the search panel cover the conversation. The width must match the style sheets. */
export const isNarrow = (): boolean => matchMedia('(width < 760px)').matches;

export function useIsNarrow(): boolean {
  return useSyncExternalStore(onResize, isNarrow);
}

/** Whether the window has no room for the sidebar, the conversation and a side panel together. */
export function useIsCramped(): boolean {
  return useSyncExternalStore(onResize, () => matchMedia('(width < 1100px)').matches);
}

/** Whether the window is as low as a phone on its side, or with its keyboard up. */
export function useIsLow(): boolean {
  return useSyncExternalStore(onResize, () => matchMedia('(height < 520px)').matches);
}

function onResize(listener: () => void): () => void {
  addEventListener('resize', listener);
  return () => removeEventListener('resize', listener);
}

export const isTouch = (): boolean => matchMedia('(pointer: coarse)').matches;
