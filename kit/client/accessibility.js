// The gateway serves this file with the package's address in it.
export { computeAccessibleName, getRole } from 'dom-accessibility-api'
