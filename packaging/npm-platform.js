// Packs the npm package that carries both programs for one platform, lapgate-OS-CPU-VERSION.tgz.
//
//   node npm-platform.js OUT TARGET BINARIES NOTICES
import { chmodSync, cpSync } from 'node:fs'
import { join } from 'node:path'
import { fileName } from '../kit/launcher/platform.js'
import { KIT, pack } from './npm-pack.js'

/** By Rust's name for the target. @type {Record<string, { os: NodeJS.Platform, cpu: string, libc?: string }>} */
const TARGETS = {
  'aarch64-apple-darwin': { os: 'darwin', cpu: 'arm64' },
  'aarch64-unknown-linux-gnu': { os: 'linux', cpu: 'arm64', libc: 'glibc' },
  'x86_64-apple-darwin': { os: 'darwin', cpu: 'x64' },
  'x86_64-pc-windows-gnu': { os: 'win32', cpu: 'x64' },
  'x86_64-pc-windows-msvc': { os: 'win32', cpu: 'x64' },
  'x86_64-unknown-linux-gnu': { os: 'linux', cpu: 'x64', libc: 'glibc' },
}

const [out, target, binaries, notices] = process.argv.slice(2)
if (!notices) throw new Error('usage: node npm-platform.js OUT TARGET BINARIES NOTICES')
if (!Object.hasOwn(TARGETS, target)) {
  // Not a failure, as the archive serves such a machine.
  console.warn(`${target} has no npm package.`)
  process.exit(0)
}

const { os, cpu, libc } = TARGETS[target]
const manifest = {
  name: `lapgate-${os}-${cpu}`,
  version: KIT.version,
  description: `The programs of the package lapgate, for ${os} on ${cpu}`,
  license: KIT.license,
  os: [os],
  cpu: [cpu],
  libc: libc && [libc],
  // Yarn would otherwise leave the programs in a zip file.
  preferUnplugged: true,
}

pack(manifest, out, (folder) => {
  cpSync(notices, join(folder, 'THIRD-PARTY-NOTICES'))
  for (const file of ['lapgate', 'lapgate-kit'].map((program) => fileName(program, os))) {
    cpSync(join(binaries, file), join(folder, 'bin', file), { dereference: true })
    chmodSync(join(folder, 'bin', file), 0o755)
  }
})
