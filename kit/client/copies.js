// A duplicated tab starts with a copy of the original's storage, and so with its pairing. It must not take it.

/** A page that crashed left its mark in storage too, and will not answer. */
const ANSWER_PATIENCE_MS = 1000

/** Tells this page from an earlier one in the tab, and from one in another tab. */
export const THIS_PAGE = performance.timeOrigin

/** @param {string} tid */
const channelFor = (tid) => new BroadcastChannel(`lapgate:${tid}`)

/**
 * Tells any copy that asks that the pairing is in use here.
 * @param {string} tid
 * @param {AbortSignal} until
 */
export function holdPairing(tid, until) {
  if (!globalThis.document) return
  const channel = channelFor(tid)
  channel.onmessage = ({ data }) => data === 'anyone?' && channel.postMessage('mine')
  until.addEventListener('abort', () => channel.close())
}

/**
 * @param {string} tid
 * @returns {Promise<boolean>}
 */
export function isHeldElsewhere(tid) {
  const channel = channelFor(tid)
  return new Promise((resolve) => {
    channel.onmessage = ({ data }) => data === 'mine' && resolve(true)
    channel.postMessage('anyone?')
    setTimeout(resolve, ANSWER_PATIENCE_MS, false)
  }).finally(() => channel.close())
}
