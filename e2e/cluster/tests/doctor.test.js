// `lapgate doctor` and `helm test` name the cause of each fault in a real installation.
import assert from 'node:assert/strict'
import http from 'node:http'
import { LOOPBACK, lapgate, listen, output } from '../../harness/index.js'
import { COOKIE_KEY, cookieOf } from '../cookies.js'
import { Namespace, TIMEOUT, eventually, steps, wholeFile } from '../kube.js'
import { ROUTED, startTraefik, urlsOf } from '../traefik.js'

const step = steps()
const ward = await Namespace.create('ward')
const [PUBLIC_URL] = urlsOf('app.test')
const ADA = `Cookie: ${cookieOf('ada')}`

const doctor = (url, ...headers) => lapgate(['doctor', url, ...headers.flatMap((header) => ['--header', header])])
const helmTest = () => ward.helm('test', 'lapgate', TIMEOUT)

function assertFails({ code, stdout, stderr }, cause) {
  assert.equal(code, 1, stdout + stderr)
  assert.match(stdout.split('\n').find((line) => line.startsWith('FAIL')) ?? stdout + stderr, cause)
}

step('a sound installation passes, from outside by Ingress and in helm test', async () => {
  await startTraefik(wholeFile, ward)
  await ward.secret('app', { COOKIE_KEY })
  const identity = { signedCookie: { name: 'uid', keyEnv: 'COOKIE_KEY' } }
  await ward.deploy({
    ...ROUTED,
    preStopSeconds: 0,
    operator: { enabled: false },
    redis: { persistence: { enabled: false } },
    extraEnvFrom: [{ secretRef: { name: 'app' } }],
    config: { trustProxy: 1, drainMs: 0, realms: { default: { publicUrl: PUBLIC_URL, allowedOrigins: [PUBLIC_URL], identity, signIn: {} } } },
  })
  await ward.settled(2)
  await eventually(async () => {
    const { code, stdout, stderr } = await doctor(PUBLIC_URL, ADA)
    assert.equal(code, 0, stdout + stderr)
    for (const name of ['mint', 'socket', 'call', 'mcp', 'sign-in', 'revoke']) assert.match(stdout, new RegExp(`^ok +${name}:`, 'm'))
  })
  await helmTest()
})

step('a wrong origin', async () => {
  assertFails(await doctor(PUBLIC_URL, ADA, 'Origin: http://elsewhere.test'), /allowedOrigins/)
})

step('a rejected identity', async () => {
  const result = await doctor(PUBLIC_URL, `Cookie: ${cookieOf('ada', `not-${COOKIE_KEY}`)}`)
  assertFails(result, /identity/)
  assertFails(result, /signature/)
})

step('a proxy that strips Upgrade', async (t) => {
  const proxy = http.createServer((request, response) => {
    const headers = Object.fromEntries(Object.entries(request.headers).filter(([name]) => !['upgrade', 'connection'].includes(name)))
    const upstream = http.request(ward.url + request.url, { method: request.method, headers }, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
    )
    request.pipe(upstream.on('error', () => response.destroy()))
  })
  const url = `http://${LOOPBACK}:${await listen(t, proxy)}`
  assertFails(await doctor(url, ADA, `Origin: ${PUBLIC_URL}`), /socket: .*Upgrade/)
})

step('replicas that cannot relay fail helm test', async (t) => {
  // Nothing enforces NetworkPolicies here, so the node's own firewall does what a wrong one would.
  const pods = (await ward.pods('gateway')).map(({ status }) => status.podIP).join()
  const rule = ['FORWARD', '-s', pods, '-d', pods, '-p', 'tcp', '--dport', '8788', '-j', 'DROP']
  await output('iptables', ['-w', '-I', ...rule])
  t.after(() => output('iptables', ['-w', '-D', ...rule]))
  await assert.rejects(helmTest(), /FAIL +fleet: .*cannot relay/)
})

step('a full Redis fails helm test', async () => {
  await ward.redis('config', 'set', 'maxmemory', '1')
  await assert.rejects(helmTest(), /FAIL .*out of memory/)
})
