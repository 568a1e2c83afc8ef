// How a form's submit ended. The browser knows only of `respondWith`, so this watches for itself.
/** @import { PageRequest } from './webmcp-requests.js' */
import { formVerdict } from './form-verdict.js'
import { setTimer } from './timer.js'
import { nextSubmit } from './webmcp-forms.js'
import { onRequest } from './webmcp-requests.js'

const QUIET_MS = 100
// The longest wait for a request to begin, and for the page to stop changing.
const PATIENCE_MS = 1000

/** @type {WeakMap<HTMLFormElement, { run: AbortController, waitsForPerson: boolean }>} */
const running = new WeakMap()

/**
 * @param {HTMLFormElement} form
 * @param {(signal: AbortSignal) => Promise<unknown>} execute has the form filled and submitted
 * @param {AbortSignal} cancelled
 * @param {Element | null} [root] what of the page the assistant may read
 */
export async function runForm(form, execute, cancelled, root) {
  const earlier = running.get(form)
  if (earlier && !earlier.waitsForPerson) throw new Error('The form is still busy with an earlier call. Nothing was sent.')
  earlier?.run.abort(new Error('A later call filled the form again.'))
  const turn = { run: new AbortController(), waitsForPerson: !form.hasAttribute('toolautosubmit') }
  running.set(form, turn)

  const watching = new AbortController()
  const { signal } = watching
  /** @type {PageRequest[]} */
  const requests = []
  const page = watchPage(signal)
  let isSubmitted = false
  let isHandled = false

  function onSubmit() {
    isSubmitted = true
    turn.waitsForPerson = false
    page.listen()
    // A GET that begins later is more likely a poll than this submit's doing.
    onRequest((request) => (request.writes || !isHandled) && requests.push(request), signal)
  }

  try {
    const { prevented, answer } = await new Promise((resolve, reject) => {
      nextSubmit(form, signal, onSubmit).then(resolve)
      // After the submit, the browser reports an error for a form that sends its own request, or that the answer replaces.
      execute(AbortSignal.any([cancelled, turn.run.signal])).then(
        (value) => isSubmitted || resolve({ answer: { value } }),
        (error) => isSubmitted || reject(error),
      )
    })
    isHandled = true
    if (answer) return await answer.value
    // The next page tells how a navigation ended.
    if (!prevented) return

    await page.until(() => requests.length > 0)
    if (requests.length > 0) return await judge(requests, page, root)
    if (page.isLeaving()) return
    formVerdict(0, root)
    throw new Error('The page cancelled the submit and no request was seen. Read the page to learn whether it did anything.')
  } finally {
    watching.abort()
    if (running.get(form) === turn) running.delete(form)
  }
}

/**
 * Judges by the request that is most likely the form's own: the first that writes, and to this origin if one does.
 * @param {PageRequest[]} requests grows meanwhile, as a page may fetch a token first
 * @param {ReturnType<typeof watchPage>} page
 * @param {Element | null} [root]
 */
async function judge(requests, page, root) {
  /** @param {PageRequest} request */
  const rank = (request) => (request.writes ? 2 : 0) + (request.origin === origin ? 1 : 0)
  const best = () => requests.reduce((found, request) => (rank(request) > rank(found) ? request : found))
  for (;;) {
    const request = best()
    const { status, body } = await request.answer
    await page.rest(body)
    if (request !== best()) continue
    if (!status) throw new Error("The form's request got no answer. It may or may not have reached the server.")
    // A page that is going shows nothing of this answer.
    return formVerdict(status, page.isLeaving() ? null : root)
  }
}

/**
 * Waits that end as soon as the page starts to leave, since an action that is still running then counts as cut short.
 * @param {AbortSignal} signal
 */
function watchPage(signal) {
  let isLeaving = false
  /** @type {Promise<unknown> | undefined} */
  let leaving

  function listen() {
    leaving = new Promise((resolve) => addEventListener('beforeunload', () => resolve((isLeaving = true)), { signal }))
  }

  /** @param {() => boolean} isDone */
  async function until(isDone) {
    const deadline = performance.now() + PATIENCE_MS
    while (!isDone() && !isLeaving && performance.now() < deadline) {
      await Promise.race([leaving, new Promise((resolve) => setTimer(QUIET_MS, () => resolve(undefined)))])
    }
  }

  /** Waits for an answer's body, and then for the page to stop changing. @param {unknown} body */
  async function rest(body) {
    await Promise.race([leaving, body])
    let changedAt = performance.now()
    const observer = new MutationObserver(() => (changedAt = performance.now()))
    observer.observe(document, { subtree: true, childList: true })
    await until(() => performance.now() - changedAt >= QUIET_MS)
    observer.disconnect()
  }

  return { listen, until, rest, isLeaving: () => isLeaving }
}
