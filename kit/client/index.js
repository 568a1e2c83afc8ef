import { attached } from './attached.js'
import { createAgentClient } from './client.js'
import { showInElements } from './elements.js'

export { GatewayError } from './api.js'
export { createAgentClient }

/**
 * @template State, Msg
 * @template [Inputs=Record<string, any>]
 * @typedef {import('./types.js').Options<State, Msg, Inputs>} Options
 */
/**
 * @template [Schema=any]
 * @typedef {import('./action-types.js').Action<Schema>} Action
 */
/**
 * @template State, Msg
 * @typedef {import('./types.js').Store<State, Msg>} Store
 */
/** @typedef {import('./types.js').AgentClient} AgentClient */
/** @typedef {import('./types.js').AgentContext} AgentContext */
/** @typedef {import('./types.js').AgentDocs} AgentDocs */
/** @typedef {import('./types.js').Assistant} Assistant */
/** @typedef {import('./types.js').Card} Card */
/** @typedef {import('./types.js').Codec} Codec */
/** @typedef {import('./types.js').Grant} Grant */
/** @typedef {import('./types.js').LogEntry} LogEntry */
/** @typedef {import('./types.js').Schema} Schema */
/** @typedef {import('./types.js').Session} Session */
/** @typedef {import('./types.js').SignIn} SignIn */
/** @typedef {import('./types.js').Snapshot} Snapshot */
/** @typedef {import('./labels.js').Labels} Labels */

/**
 * Lets an assistant read and drive an app, and brings the page's `<lapgate-connect>`, `<lapgate-confirm>` and
 * `<lapgate-activity>` elements to life.
 * @template State
 * @template const Msg
 * @template const Inputs
 * @param {Options<State, Msg, Inputs> & { labels?: Partial<Labels> }} options
 * @returns {AgentClient}
 */
export function attachAgent({ labels, ...options }) {
  const client = createAgentClient(options)
  showInElements(client, labels)
  attached.update({ client })
  return client
}
