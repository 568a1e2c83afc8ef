/**
 * Reports when the page goes, and when it comes back from the back/forward cache.
 * @param {AbortSignal} until
 * @param {{ onHide: (isReloading: boolean) => void, onShow: () => void }} listeners `isReloading` is true if a page of
 *   this origin takes its place for good, or may: a browser with no `pageswap` cannot tell that from closing the tab
 */
export function watchPageLife(until, { onHide, onShow }) {
  if (!globalThis.document) return
  const listening = { signal: until }
  let hasSuccessor = !('onpageswap' in globalThis)
  addEventListener('pageswap', ({ activation }) => (hasSuccessor = activation !== null), listening)
  addEventListener('pagehide', ({ persisted }) => onHide(hasSuccessor && !persisted), listening)
  addEventListener('pageshow', ({ persisted }) => persisted && onShow(), listening)
}
