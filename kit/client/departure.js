// Where the page is going, if it is about to be replaced.

/** @typedef {{ url: string, isFormPost: boolean }} Departure */

/**
 * Notes the navigations that start before `signal` is aborted.
 * @param {AbortSignal} signal
 * @param {() => void} onCalledOff the page stays after all
 * @returns {() => Departure | null} the one that is under way
 */
export function watchDepartures(signal, onCalledOff) {
  /** @type {Departure | null} */
  let departure = null
  const { navigation } = globalThis

  /** @param {NavigateEvent} event */
  function begin({ destination: { url, sameDocument }, downloadRequest, formData }) {
    if (!sameDocument && downloadRequest === null && /^https?:/.test(url)) departure = { url, isFormPost: formData !== null }
  }

  // A router took the navigation over, or something cancelled it.
  function callOff() {
    if (!departure) return
    departure = null
    onCalledOff()
  }

  /** Only now is the address known that redirects led to. @param {PageSwapEvent} event */
  function correct({ activation }) {
    if (departure && activation?.entry.url) departure.url = activation.entry.url
  }

  navigation?.addEventListener('navigate', begin, { signal })
  navigation?.addEventListener('navigatesuccess', callOff, { signal })
  navigation?.addEventListener('navigateerror', callOff, { signal })
  globalThis.addEventListener?.('pageswap', correct, { signal })
  return () => departure
}
