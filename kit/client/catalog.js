/** @import { Annotation, Field, FieldType, Predicates, Schema } from './types.js' */
import { isRecord, own, refuseUnknownKeys } from './values.js'

/** @type {Annotation} */
export const UNANNOTATED = {
  intent: null,
  warning: null,
  examples: [],
  emits: [],
  routeGate: null,
  routeGateReason: null,
  requiresConfirm: false,
  alwaysAffordable: false,
  dispatchMode: 'shared',
}
const DISPATCH_MODES = ['shared', 'human-only', 'agent-only']
// `default` comes with `import * as schema`.
const SCHEMA_KEYS = ['msgSchema', 'stateSchema', 'annotations', 'schemaHash', 'exactVariants', 'predicates', 'default']

/** @typedef {ReturnType<typeof createCatalog>} Catalog */

/**
 * Answers what the schema says about each message type.
 * @param {Schema} [schema]
 * @param {() => boolean} [takesAnyMessage] if the schema lists none
 */
export function createCatalog(schema = {}, takesAnyMessage = () => true) {
  const shapes = schema.msgSchema?.variants
  const annotations = schema.annotations ?? {}
  const variants = Object.keys(shapes ?? annotations)
  const listsNothing = !shapes && variants.length === 0

  /** @type {(variant: string) => Annotation} */
  const annotationOf = (variant) => ({ ...UNANNOTATED, ...own(annotations, variant) })
  /** @param {string} variant */
  const declares = (variant) => variants.includes(variant)
  /** @param {string} variant */
  const knows = (variant) => declares(variant) || (listsNothing && takesAnyMessage())
  /** @param {string} variant */
  const offers = (variant) => knows(variant) && annotationOf(variant).dispatchMode !== 'human-only'

  return {
    annotationOf,
    declares,
    knows,
    offers,
    offered: variants.filter(offers),

    /** @param {string} variant */
    shapeOf: (variant) => own(schema.exactVariants ?? {}, variant) ?? own(shapes ?? {}, variant),

    /** @type {(source: string, value: unknown) => boolean} */
    validates: (source, value) => holds(schema.predicates?.validates, source, value),

    /**
     * Why the variant's `@routeGated` predicate refuses it now, or `null`.
     * @param {string} variant
     * @param {unknown} state
     */
    closedGate(variant, state) {
      const { routeGate, routeGateReason } = annotationOf(variant)
      if (routeGate == null || holds(schema.predicates?.routeGates, routeGate, state)) return null
      return routeGateReason || 'not available in the current state'
    },

    /** The schema's part of `hello`. Human-only variants are left out, so the assistant is never shown them. */
    published: {
      msgSchema: shapes
        ? { discriminant: 'type', variants: Object.fromEntries(Object.entries(shapes).filter(([name]) => offers(name))) }
        : {},
      stateSchema: schema.stateSchema ?? {},
      schemaHash: schema.schemaHash ?? '',
    },
  }
}

/**
 * @param {FieldType | Field} field
 * @returns {Field}
 */
export const asField = (field) => (typeof field === 'object' && 'type' in field ? field : { type: field })

/**
 * Fails closed: a predicate that throws, or has no function, does not hold.
 * @param {Predicates | undefined} predicates
 * @param {string} source
 * @param {unknown} value
 */
function holds(predicates, source, value) {
  try {
    return Boolean(predicates?.get(source)?.(value))
  } catch {
    return false
  }
}

/** @param {Schema} schema */
export function checkSchema(schema) {
  if (typeof schema !== 'object' || schema === null || schema instanceof Promise) {
    throw new TypeError('lapgate: schema must be an object, such as the module that lapgate-kit writes.')
  }
  refuseUnknownKeys(schema, SCHEMA_KEYS, 'schema')
  const { msgSchema, annotations } = schema
  if (msgSchema && (!isRecord(msgSchema.variants) || (msgSchema.discriminant ?? 'type') !== 'type')) {
    throw new TypeError("lapgate: msgSchema must be { discriminant: 'type', variants: { … } }.")
  }
  for (const [variant, annotation] of Object.entries(annotations ?? {})) {
    if (!isRecord(annotation)) throw new TypeError(`lapgate: the annotation of '${variant}' must be an object.`)
    refuseUnknownKeys(annotation, Object.keys(UNANNOTATED), `the annotation of '${variant}'`)
    if ('dispatchMode' in annotation && !DISPATCH_MODES.includes(String(annotation.dispatchMode))) {
      throw new TypeError(`lapgate: dispatchMode of '${variant}' must be one of ${DISPATCH_MODES.join(', ')}.`)
    }
    if (msgSchema && !Object.hasOwn(msgSchema.variants, variant)) {
      throw new TypeError(`lapgate: '${variant}' is annotated, but msgSchema has no such variant.`)
    }
  }
}
