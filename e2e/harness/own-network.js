// A network namespace with nothing but loopback, for tests that run other people's programs.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readlinkSync } from 'node:fs'
import { run } from './process.js'
import { tool } from './programs.js'

// Root needs no user namespace, and in one could not read other users' files.
const WAYS = [['--net'], ['--net', '--map-root-user']]

const NEEDS = `This test needs a network namespace of its own, which \`unshare --net --map-root-user true\` must be able to make.
Run it as root, or allow user namespaces: the sysctl user.max_user_namespaces must be over 0 and, on Ubuntu,
kernel.apparmor_restrict_unprivileged_userns must be 0. A container needs a seccomp profile that allows unshare.`

/** The arguments of `unshare` that run what follows them in a new network. */
async function findWay() {
  const withLoopback = ['sh', '-c', '"$0" link set lo up && exec "$@"', tool('ip')]
  let refusal = ''
  for (const flags of WAYS) {
    const { code, stderr } = await run('unshare', [...flags, ...withLoopback, 'true'])
    if (code === 0) return [...flags, ...withLoopback]
    refusal = stderr
  }
  throw new Error(`${NEEDS}\n${refusal}`)
}

/**
 * Returns only in a network of its own. Node cannot move a running process there, so this starts the script again
 * inside, hands it the output, and ends as it does. Call it before anything is started.
 */
export async function enterOwnNetwork() {
  const network = readlinkSync('/proc/self/ns/net')
  if ((process.env.E2E_OUTER_NETWORK ?? network) !== network) return
  const script = ['setpriv', '--pdeathsig', 'TERM', process.execPath, ...process.execArgv, ...process.argv.slice(1)]
  const env = { ...process.env, E2E_OUTER_NETWORK: network }
  const inside = spawn('unshare', [...(await findWay()), ...script], { env, stdio: 'inherit' })
  const [code] = await once(inside, 'exit')
  process.exit(code ?? 1)
}
