/** @import { AnyOptions } from './types.js' */
import { checkSchema } from './catalog.js'
import { isRecord, refuseUnknownKeys } from './values.js'

const FUNCTIONS = /** @type {const} */ ([
  'state',
  'describe',
  'reducer',
  'dryRun',
  'redactState',
  'trimState',
  'agentAffordances',
  'agentContext',
  'boundVariants',
  'fetch',
])
const VALUES = ['name', 'store', 'actions', 'schema', 'version', 'baseUrl', 'agentDocs', 'root', 'codecs', 'storage']
const POLICIES = ['dispatchPolicy', 'enforceRouteGates', 'confirmTimeoutMs', 'webmcp', 'fullUrl', 'secretKeys']
const STORE_METHODS = /** @type {const} */ (['getState', 'dispatch', 'subscribe'])
const LONGEST_TIMER_MS = 2 ** 31 - 1

/** @type {(holds: unknown, rule: string) => void} */
function demand(holds, rule) {
  if (!holds) throw new TypeError(`lapgate: ${rule}.`)
}

/**
 * Reports a mistake when the page loads, rather than when an assistant first calls.
 * @param {AnyOptions} options
 */
export function checkOptions(options) {
  refuseUnknownKeys(options, [...VALUES, ...FUNCTIONS, ...POLICIES], 'the options object')
  const { name, version = '', store, dispatchPolicy = 'lenient', confirmTimeoutMs = 1 } = options
  demand(typeof name === 'string' && name, "name must be the app's name")
  demand(typeof version === 'string', 'version must be a string')
  // `schema: undefined` is what a wrong import gives, and would silently lift every guard.
  demand(!('schema' in options) || options.schema, 'schema is empty; check its import, or leave the option out')
  // Only a store takes messages, so their schema is of no use without one.
  for (const method of 'store' in options || options.schema ? STORE_METHODS : []) {
    demand(typeof store?.[method] === 'function', `store.${method} must be a function`)
  }
  demand(!store || !options.state, 'give either store or state')
  demand(!('actions' in options) || isRecord(options.actions), 'actions must be an object with a definition under each name')
  const { webmcp = false } = options
  if (isRecord(webmcp)) refuseUnknownKeys(webmcp, ['safe'], 'webmcp')
  demand(typeof webmcp === 'boolean' || Array.isArray(webmcp?.safe), 'webmcp must be true, or { safe: [names of tools] }')
  const { secretKeys = {} } = options
  const isChoice = isRecord(secretKeys) && Object.values(secretKeys).every((choice) => typeof choice === 'boolean')
  demand(isChoice, 'secretKeys must be an object with true or false under each key')
  for (const key of FUNCTIONS) {
    demand(options[key] === undefined || typeof options[key] === 'function', `${key} must be a function`)
  }
  demand(['lenient', 'strict'].includes(dispatchPolicy), "dispatchPolicy must be 'lenient' or 'strict'")
  demand(confirmTimeoutMs > 0 && confirmTimeoutMs <= LONGEST_TIMER_MS, `confirmTimeoutMs must be 1 to ${LONGEST_TIMER_MS}`)
  if (options.schema) checkSchema(options.schema)
}
