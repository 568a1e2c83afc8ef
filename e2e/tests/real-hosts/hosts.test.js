import { enterOwnNetwork } from '../../harness/own-network.js'

await enterOwnNetwork()
// Only now, since importing it starts Chromium.
await import('./conversations.js')
