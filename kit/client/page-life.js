/**
 * Reports when the page is shown, which is usually at once, when it goes, and when it is back from the back/forward cache.
 * @param {AbortSignal} until
 * @param {object} listeners
 * @param {(isNewPage: boolean) => void} listeners.onShow
 * @param {(isReloading: boolean) => void} listeners.onHide `isReloading` if a page of this origin takes its place for
 *   good, or may: a browser with no `pageswap` cannot tell that from closing the tab
 */
export function watchPageLife(until, { onShow, onHide }) {
  if (!globalThis.document) return onShow(true)
  const listening = { signal: until }
  // A page that the browser loads ahead of time must leave the pairing to the one on screen.
  if (Object(document).prerendering) document.addEventListener('prerenderingchange', () => onShow(true), listening)
  else onShow(true)
  let hasSuccessor = !('onpageswap' in globalThis)
  addEventListener('pageswap', ({ activation }) => (hasSuccessor = activation !== null), listening)
  addEventListener('pagehide', ({ persisted }) => onHide(hasSuccessor && !persisted), listening)
  addEventListener('pageshow', ({ persisted }) => persisted && onShow(false), listening)
}

/**
 * Reports when the person comes back from another tab or window, which may be twice for one return.
 * @param {AbortSignal} until
 * @param {() => unknown} listener
 */
export function onReturn(until, listener) {
  for (const type of ['focus', 'visibilitychange']) {
    globalThis.addEventListener?.(type, () => document.hidden || listener(), { signal: until })
  }
}
