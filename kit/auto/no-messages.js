// Takes the place of validate.js and hints.js in the bundle. They serve the schema of a store's messages, and the tag
// can give neither a store nor a schema.

function unreachable() {
  throw new Error('lapgate: auto.js has no messages.')
}

export { unreachable as declaredFields, unreachable as samplePayload, unreachable as validatePayload }

export const fieldHints = () => []
