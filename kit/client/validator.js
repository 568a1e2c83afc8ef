// The client's only import of a package. The gateway serves this one file with the package's address in it.
export { Validator } from '@cfworker/json-schema'
