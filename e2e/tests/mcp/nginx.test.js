// A real nginx in front of two replicas, configured as docs/mcp-clients.md says.
import assert from 'node:assert/strict'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { after, describe, test } from 'node:test'
import { setDefaultCACertificates } from 'node:tls'
import {
  Child,
  LOOPBACK,
  get,
  makeCertificates,
  openTab,
  reservePort,
  sleep,
  startFleet,
  tempDir,
  tool,
  until,
} from '../../harness/index.js'
import { converseBySdk } from './conversation.js'
import { ENDLESS, SDKS, dataOf, handleFor, readDoc } from './support.js'

/** Past the minute of silence after which nginx, left to itself, ends a request or a socket. */
const LONG_WAIT_MS = 62_000

/** The manual's configuration, with nothing changed but addresses and paths. */
async function startNginx(owner, fleet) {
  const [dir, port, { ca, cert, key }] = [tempDir(), await reservePort(), await makeCertificates()]
  const accessLog = join(dir, 'access.log')
  let [, site] = readDoc('mcp-clients.md').match(/^```nginx\n(.*?)^```/ms)
  for (const [documented, ours] of Object.entries({
    '10.0.0.1:8787': new URL(fleet.urls[0]).host,
    '10.0.0.2:8787': new URL(fleet.urls[1]).host,
    'listen 443': `listen ${LOOPBACK}:${port}`,
    '/etc/nginx/tls/app.crt': cert,
    '/etc/nginx/tls/app.key': key,
    '/var/log/nginx/lapgate.log': accessLog,
  })) {
    assert.ok(site.includes(documented), documented)
    site = site.replaceAll(documented, ours)
  }
  const scratch = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((use) => `${use}_temp_path ${use};`)
  const main = `daemon off; master_process off; pid pid; events {} http { access_log off; ${scratch.join(' ')}\n${site}}`
  writeFileSync(join(dir, 'nginx.conf'), main)
  const nginx = new Child(owner, tool('nginx'), ['-p', dir, '-c', 'nginx.conf', '-e', 'stderr'])
  setDefaultCACertificates([readFileSync(ca, 'utf8')])
  const url = `https://${LOOPBACK}:${port}`
  await nginx.until(() => get(`${url}/agent/sessions`).catch(() => false), 'nginx answered')
  return { url, accessLog }
}

const fleet = await startFleet({ after }, { config: { trustProxy: 1 } })
const { url, accessLog } = await startNginx({ after }, fleet)

describe('through nginx', { concurrency: true }, () => {
  for (const { name, version, overHttp, call } of SDKS) {
    test(`${name} waits over a minute, with and without progress, and holds a conversation`, async (t) => {
      const [tab, idle, sdk] = await Promise.all([openTab(t, url), openTab(t, url), overHttp(t, url)])
      const args = { ...(await handleFor(url, idle)), ...ENDLESS }
      const heard = []
      const onprogress = ({ progress }) => heard.push(progress)
      const userActsLate = async () => {
        await until(() => idle.watches.size === 2, 'both watches')
        await Promise.all([converseBySdk(sdk, version, tab), sleep(LONG_WAIT_MS)])
        idle.dispatch({ type: 'setFilter', filter: 'done' })
      }
      const [silent, withProgress] = await Promise.all([
        call(sdk, 'wait_for_change', args, { timeout: ENDLESS.timeoutMs }),
        // The client's own limit of a minute holds here, so progress must arrive while the wait lasts.
        call(sdk, 'wait_for_change', args, { onprogress, resetTimeoutOnProgress: true }),
        userActsLate(),
      ])
      for (const result of [silent, withProgress])
        assert.deepEqual(dataOf(result), { status: 'changed', stateAfter: idle.state })
      assert.ok(heard.length > 1 && heard.every((progress, i) => !i || progress > heard[i - 1]), `progress: ${heard}`)
      assert.deepEqual(idle.closeCodes, [])
      for (const replica of fleet.replicas) assert.ok((await replica.metric('lapgate_calls_total')) > 0)
    })

    test(`${name} cancels a wait`, async (t) => {
      const [tab, sdk, stop] = [await openTab(t, url), await overHttp(t, url), new AbortController()]
      const wait = call(sdk, 'wait_for_change', { ...(await handleFor(url, tab)), ...ENDLESS }, { signal: stop.signal })
      await tab.frame('watch')
      stop.abort()
      await assert.rejects(wait)
      await tab.frame('unwatch')
    })
  }

  test('minted URLs name nginx, and its access log has no token', async (t) => {
    const tab = await openTab(t, url)
    assert.equal(tab.session.wsUrl, `${url.replace('https', 'wss')}/agent/ws`)
    await tab.close()
    const log = await until(() => readFileSync(accessLog, 'utf8').match(/.*\/agent\/ws.*/s), 'the socket to be logged')
    assert.doesNotMatch(log[0], /agt_/)
  })
})
