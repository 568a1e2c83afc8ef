// Takes the place of validate.js, hints.js and dry-run.js in the bundle. They serve a store's messages, and the tag
// can give neither a store nor a schema.

function unreachable() {
  throw new Error('lapgate: auto.js has no messages.')
}

export { unreachable as declaredFields, unreachable as samplePayload, unreachable as tryMessage, unreachable as validatePayload }

export const fieldHints = () => []
