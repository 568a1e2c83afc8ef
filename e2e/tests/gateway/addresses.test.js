// Who counts as one caller. With one allocation an hour, a second mint is refused exactly when it shares a bucket.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { startGateway } from '../../harness/index.js'
import { manage } from './support.js'

const forwardedFor = (value) => ({ 'x-forwarded-for': value })
const realIp = (value) => ({ 'x-real-ip': value })

/** Each row is sent from a peer address of its own: whether the two are one caller, and the headers of each. */
function callers(name, config, rows) {
  test(name, async (t) => {
    const { url } = await startGateway(t, { config, quota: { allocateRate: '1/hour' } })
    for (const [i, [verdict, ...requests]] of rows.entries()) {
      const statuses = []
      for (const headers of requests) {
        statuses.push((await manage(url, 'mint', undefined, { headers, localAddress: `127.0.0.${i + 1}` })).status)
      }
      assert.deepEqual(statuses, [200, verdict === 'one' ? 429 : 200], JSON.stringify(requests))
    }
  })
}

callers("by default only the socket's peer counts", {}, [
  ['one', forwardedFor('192.0.2.1'), forwardedFor('192.0.2.2')],
  ['one', realIp('192.0.2.3'), realIp('192.0.2.4')],
])

callers('trustProxy: 1 reads the last entry, as balancers write it', { trustProxy: 1 }, [
  ['two', forwardedFor('192.0.2.1'), forwardedFor('192.0.2.2')],
  ['one', forwardedFor('198.51.100.1, 192.0.2.3'), forwardedFor('198.51.100.2,192.0.2.3')],
  ['one', forwardedFor('192.0.2.4:50001'), forwardedFor('192.0.2.4:50002')],
  ['two', forwardedFor('192.0.2.5:50001'), forwardedFor('192.0.2.6:50001')],
  ['two', forwardedFor(['198.51.100.3', '192.0.2.7']), forwardedFor(['198.51.100.3', '192.0.2.8'])],
  ['one', forwardedFor('2001:db8:0:1::1'), forwardedFor('[2001:DB8:0:1:ffff::2]:443')],
  ['two', forwardedFor('[2001:db8:0:2::1]'), forwardedFor('[2001:db8:0:3::1]')],
  ['one', forwardedFor('::ffff:192.0.2.9'), forwardedFor('192.0.2.9')],
  ['one', forwardedFor('192.0.2.10, unknown'), {}],
  ['one', realIp('192.0.2.11'), realIp('192.0.2.12')],
])

callers('trustProxy: 2 does not read a shorter chain', { trustProxy: 2 }, [
  ['two', forwardedFor('192.0.2.1, 198.51.100.1'), forwardedFor('192.0.2.2, 198.51.100.1')],
  ['one', forwardedFor('203.0.113.1, 192.0.2.3, 198.51.100.1'), forwardedFor(['192.0.2.3', '198.51.100.2'])],
  ['one', forwardedFor('192.0.2.4'), forwardedFor('192.0.2.5')],
])

callers('clientAddressHeader reads that header and no other', { clientAddressHeader: 'X-Real-IP' }, [
  ['two', realIp('192.0.2.1'), realIp('192.0.2.2')],
  ['one', realIp(['198.51.100.1', '192.0.2.3']), realIp('192.0.2.3:443')],
  ['one', forwardedFor('192.0.2.4'), forwardedFor('192.0.2.5')],
])
