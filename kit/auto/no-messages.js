// Takes the place of catalog.js, validate.js, hints.js and dry-run.js in the bundle. They serve a store's messages, and
// the tag can give neither a store nor a schema.
import { UNANNOTATED } from '../client/catalog.js'

function unreachable() {
  throw new Error('lapgate: auto.js has no messages.')
}

export { unreachable as declaredFields, unreachable as samplePayload, unreachable as tryMessage, unreachable as validatePayload }

export const fieldHints = () => []

const no = () => false

/** @returns {import('../client/catalog.js').Catalog} */
export const createCatalog = () => ({
  annotationOf: () => UNANNOTATED,
  declares: no,
  knows: no,
  offers: no,
  offered: [],
  shapeOf: () => undefined,
  validates: no,
  closedGate: () => null,
  published: { msgSchema: {}, stateSchema: {}, schemaHash: '' },
})
