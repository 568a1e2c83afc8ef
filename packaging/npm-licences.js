// Fails unless each npm package that we ship or embed has a licence that deny.toml allows, and a line in
// npm-notices.txt. Those are the kit's dependencies, and theirs: `make auto` refuses to bundle any other.
//
//   node npm-licences.js [LOCK_FILE]
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { ROOT } from './npm-pack.js'

const allowList = /^allow = (\[[^\]]*\])/m.exec(readFileSync(join(ROOT, 'deny.toml'), 'utf8'))?.[1] ?? ''
const allowed = [...allowList.matchAll(/"(.+?)"/g)].map(([, licence]) => licence)
const notices = readFileSync(join(ROOT, 'packaging/npm-notices.txt'), 'utf8')

/** @type {Record<string, { license?: string, dependencies?: object, optionalDependencies?: object }>} */
const packages = JSON.parse(readFileSync(process.argv[2] ?? join(ROOT, 'package-lock.json'), 'utf8')).packages

/** Where Node finds `name` from the package at `path`. @param {string} path @param {string} name @returns {string} */
function locate(path, name) {
  const found = join(path, 'node_modules', name)
  if (packages[found]) return found
  if (path === '.') throw new Error(`the lock file lacks ${name}`)
  return locate(join(path, '..'), name)
}

/** @param {string} fault */
function fail(fault) {
  console.error(fault)
  process.exitCode = 1
}

// A set's loop also visits what is added during it.
const shipped = new Set(['kit'])
for (const path of shipped) {
  const { license = 'no licence', dependencies, optionalDependencies } = packages[path]
  for (const name of Object.keys({ ...dependencies, ...optionalDependencies })) {
    shipped.add(locate(path, name))
    if (!notices.includes(`\n${name}: `)) fail(`packaging/npm-notices.txt lacks the copyright line of ${name}`)
  }
  if (!allowed.includes(license)) fail(`${path} has ${license}, which deny.toml does not allow`)
}
if (!process.exitCode) console.log(`The licences of ${shipped.size} npm packages are allowed.`)
