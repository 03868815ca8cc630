import { useLayoutEffect, useRef } from 'preact/hooks';

/**
 * Whether the component is still on the page. A layout effect ends as the component leaves, where
 * a plain effect would end a frame later.
 */
export function useIsShown(): { readonly current: boolean } {
  const isShown = useRef(true);
  useLayoutEffect(() => () => void (isShown.current = false), []);
  return isShown;
}
