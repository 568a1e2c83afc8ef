import { enterOwnNetwork } from '../../harness/own-network.js'

// Firefox calls on its maker's services as it starts.
await enterOwnNetwork()
// Together, or Firefox could be closed after the first one's tests and before the second has added its own.
await Promise.all([import('./journey.js'), import('./pages.js')])
