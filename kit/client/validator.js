// The gateway serves this file with the package's address in it.
export { Validator } from '@cfworker/json-schema'
