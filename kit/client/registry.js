/** @import { Action } from './action-types.js' */
/** @import { Catalog } from './catalog.js' */
/** @import { Input } from './input.js' */
import { compileInput } from './input.js'
import { isRecord, refuseUnknownKeys } from './values.js'

const MAX_ACTIONS = 256
const NAME = /^[\w./-]{1,128}$/

/** @typedef {Omit<Action, 'input'> & { input: Input }} Registered */

/**
 * The functions that the app offers now, by name.
 * @param {Catalog} catalog
 */
export function createRegistry(catalog) {
  /** @type {Map<string, Registered>} */
  const actions = new Map()

  /**
   * @param {string} name
   * @param {Action} definition
   * @returns {() => void} removes it
   */
  function add(name, definition) {
    /** @type {(holds: unknown, rule: string) => void} */
    const demand = (holds, rule) => {
      if (!holds) throw new TypeError(`lapgate: the action '${name}' ${rule}.`)
    }
    demand(typeof name === 'string' && NAME.test(name), 'needs a name of 1 to 128 letters, digits and _ . / -')
    demand(!actions.has(name) && !catalog.declares(name), 'has a name that is taken')
    demand(actions.size < MAX_ACTIONS, `is one more than the ${MAX_ACTIONS} that an app may have`)
    demand(isRecord(definition), 'must be an object with a description and run')
    refuseUnknownKeys(definition, ['description', 'input', 'confirm', 'readOnly', 'run'], `the action '${name}'`)
    const { description, confirm = false, readOnly = false, run } = definition
    demand(typeof description === 'string' && description.trim(), 'needs a description')
    demand(typeof run === 'function', 'needs a function as run')
    demand(typeof readOnly === 'boolean', 'needs true or false as readOnly')
    demand(
      confirm !== '' && ['boolean', 'string', 'function'].includes(typeof confirm),
      'needs true, its words, or a function that gives them as confirm',
    )
    let input
    try {
      input = compileInput(definition.input)
    } catch (cause) {
      throw new TypeError(`lapgate: the input of the action '${name}' is wrong: ${Object(cause).message}.`, { cause })
    }
    const action = { description, confirm, readOnly, run, input }
    actions.set(name, action)
    return () => void (actions.get(name) === action && actions.delete(name))
  }

  return { add, actions: /** @type {ReadonlyMap<string, Registered>} */ (actions) }
}
