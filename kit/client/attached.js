import { createObservable } from './observable.js'

/** The client that `attachAgent` started last, for code that is not handed one. */
export const attached = createObservable({ client: /** @type {import('./types.js').AgentClient | null} */ (null) })
