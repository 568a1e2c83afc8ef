// Sees the requests that the page's scripts make, whichever library makes them.

/**
 * @typedef {object} PageRequest
 * @property {boolean} writes whether its method is other than GET
 * @property {string} origin
 * @property {Promise<{ status: number, body?: Promise<unknown> }>} answer The status is 0 if none came.
 */

/** @type {Set<(request: PageRequest) => void>} */
const listeners = new Set()
let isTapped = false

/** Wraps `fetch` and XMLHttpRequest for good, and early, since a library may keep the `fetch` that it finds. */
export function tapRequests() {
  if (isTapped) return
  isTapped = true

  const { fetch } = window
  window.fetch = (resource, options) => {
    const response = fetch(resource, options)
    const request = resource instanceof Request ? resource : { url: resource, method: 'GET', mode: '' }
    // The status of a `no-cors` request cannot be read. Analytics sends such.
    if (listeners.size > 0 && (options?.mode ?? request.mode) !== 'no-cors') {
      report(options?.method ?? request.method, request.url, response.then(answerOf, () => ({ status: 0 })))
    }
    return response
  }

  const { open } = XMLHttpRequest.prototype
  /** @type {(this: XMLHttpRequest, ...args: [string, string | URL]) => void} */
  XMLHttpRequest.prototype.open = function (...args) {
    Reflect.apply(open, this, args)
    if (listeners.size === 0) return
    report(args[0], args[1], new Promise((resolve) => this.addEventListener('loadend', () => resolve(this))))
  }
}

/**
 * @param {(request: PageRequest) => void} listener
 * @param {AbortSignal} signal stops it
 */
export function onRequest(listener, signal) {
  listeners.add(listener)
  signal.addEventListener('abort', () => listeners.delete(listener))
}

/** @type {(method: string, url: string | URL, answer: PageRequest['answer']) => void} */
function report(method, url, answer) {
  const request = { writes: !/^get$/i.test(method), origin: new URL(url, document.baseURI).origin, answer }
  for (const listener of listeners) listener(request)
}

/**
 * A body that breaks off does not undo what the status says.
 * @param {Response} response
 */
const answerOf = (response) => ({ status: response.status, body: response.clone().blob().catch(() => {}) })
