/** @import { App } from './app.js' */
import { fieldHints, samplePayload } from './hints.js'
import { sampleInput } from './input.js'
import { payloadOf } from './values.js'

/**
 * What the assistant can send now. Human-only variants never appear.
 * @param {App} app
 */
export function listActions(app) {
  const { catalog, options } = app
  const state = app.visibleState()

  /**
   * @param {string} variant
   * @param {'binding' | 'always-affordable' | 'schema'} source
   * @param {object | null} payloadHint
   */
  function describe(variant, source, payloadHint) {
    const { intent, requiresConfirm, dispatchMode, warning, examples, emits } = catalog.annotationOf(variant)
    const unavailableReason = catalog.closedGate(variant, state)
    return {
      variant,
      intent,
      requiresConfirm,
      dispatchMode,
      source,
      selectorHint: null,
      payloadHint,
      warning,
      examples,
      emits,
      fieldHints: fieldHints(catalog.shapeOf(variant) ?? {}),
      ...(unavailableReason !== null && { available: false, unavailableReason }),
    }
  }

  const bound = [...new Set(options.boundVariants?.())].filter(catalog.offers)
  const actions = bound.map((variant) => describe(variant, 'binding', null))

  for (const message of app.affordances()) {
    const payload = payloadOf(message)
    actions.push(describe(message.type, 'always-affordable', Object.keys(payload).length > 0 ? payload : null))
  }

  /**
   * @param {'always-affordable' | 'schema'} source
   * @param {(annotation: import('./types.js').Annotation) => boolean} belongs
   */
  function addUnlisted(source, belongs) {
    const listed = new Set(actions.map(({ variant }) => variant))
    for (const variant of catalog.offered) {
      if (listed.has(variant) || !belongs(catalog.annotationOf(variant))) continue
      const shape = catalog.shapeOf(variant)
      actions.push(describe(variant, source, shape ? { type: variant, ...samplePayload(shape) } : null))
    }
  }

  addUnlisted('always-affordable', ({ alwaysAffordable }) => alwaysAffordable)
  // An app that cannot say which shared variants are on screen offers them all.
  addUnlisted('schema', ({ dispatchMode }) =>
    dispatchMode === 'shared' ? !options.boundVariants : !options.agentAffordances,
  )

  for (const [name, { description, confirm, readOnly, input }] of app.actions) {
    const listed = describe(name, 'always-affordable', { type: name, input: sampleInput(input.schema) })
    Object.assign(listed, { intent: description, requiresConfirm: Boolean(confirm), inputSchema: input.schema, readOnly })
    actions.push(listed)
  }
  return actions
}
