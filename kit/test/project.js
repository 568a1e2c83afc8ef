// An author's project in a temporary folder, with `lapgate` installed in it.
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { dirname, join, relative } from 'node:path'
import { lapgateKitBin, ROOT, run, tempDir } from '../../e2e/harness/index.js'

/** The text of each file below a folder, by its relative path. */
export function filesIn(folder) {
  const entries = existsSync(folder) ? readdirSync(folder, { recursive: true, withFileTypes: true }) : []
  const paths = entries.filter((entry) => entry.isFile()).map(({ parentPath, name }) => join(parentPath, name))
  return Object.fromEntries(paths.sort().map((path) => [relative(folder, path), readFileSync(path, 'utf8')]))
}

/** `packages` are linked from the workspace. `lapgate` is copied, so that it finds only those. */
export function createProject(files, packages = []) {
  const root = tempDir()
  const path = (name) => join(root, name)
  const place = (name) => (mkdirSync(dirname(path(name)), { recursive: true }), path(name))
  const write = (name, text) => writeFileSync(place(name), text)

  const manifest = { 'package.json': '{ "name": "playground", "type": "module" }' }
  for (const [name, text] of Object.entries({ ...manifest, ...files })) write(name, text)
  for (const name of ['package.json', 'mcp-app/index.js', 'mcp-app/fields.js', 'launcher/platform.js']) {
    cpSync(join(ROOT, 'kit', name), place(`node_modules/lapgate/${name}`))
  }
  for (const name of packages) symlinkSync(join(ROOT, 'node_modules', name), place(`node_modules/${name}`))

  return {
    root,
    path,
    write,
    kit: (...args) => run(lapgateKitBin(), args, { cwd: root, timeoutMs: 300_000 }),
  }
}
