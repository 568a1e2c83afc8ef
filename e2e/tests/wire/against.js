// Runs the wire cases against a server of your own: node e2e/tests/wire/against.js TAB_URL [AGENT_URL]
import { describeWire } from './suite.js'

const urls = process.argv.slice(2).map((url) => url.replace(/\/+$/, ''))
if (urls.length < 1 || urls.length > 2) {
  console.error('usage: node e2e/tests/wire/against.js TAB_URL [AGENT_URL]')
  process.exit(2)
}
describeWire(urls.join(' and '), ...urls)
