// Packs the main npm package, lapgate-VERSION.tgz.
//
//   node npm-main.js OUT [--for-registry]
//
// npm asks its registry for every optional dependency, and installs and runs whatever has that name there. So only a
// package for a registry where the platforms' names are ours may list them.
import { execFileSync } from 'node:child_process'
import { cpSync, globSync } from 'node:fs'
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import { PLATFORMS } from '../kit/launcher/platform.js'
import { KIT, pack, ROOT } from './npm-pack.js'

const { values, positionals } = parseArgs({ options: { 'for-registry': { type: 'boolean' } }, allowPositionals: true })
if (positionals.length !== 1) throw new Error('usage: node npm-main.js OUT [--for-registry]')

// A file brings its dependencies along, so that it installs offline.
const bundled = values['for-registry'] ? [] : Object.keys(KIT.dependencies)
const links = values['for-registry']
  ? { optionalDependencies: Object.fromEntries(PLATFORMS.map((platform) => [`lapgate-${platform}`, KIT.version])) }
  : { bundleDependencies: bundled }

pack({ ...KIT, scripts: undefined, files: undefined, ...links }, positionals[0], (folder) => {
  const kit = join(ROOT, 'kit')
  const sources = KIT.files.filter((/** @type {string} */ pattern) => pattern !== 'types')
  for (const file of globSync([...sources, 'README.md'], { cwd: kit })) cpSync(join(kit, file), join(folder, file))
  cpSync(join(ROOT, 'packaging/npm-notices.txt'), join(folder, 'THIRD-PARTY-NOTICES'))
  for (const name of bundled) {
    cpSync(join(ROOT, 'node_modules', name), join(folder, 'node_modules', name), { recursive: true })
  }
  const tsc = join(ROOT, 'node_modules/.bin/tsc')
  execFileSync(tsc, ['-p', join(kit, 'tsconfig.types.json'), '--outDir', join(folder, 'types')], { stdio: 'inherit' })
})
