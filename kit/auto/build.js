// Bundles kit/client/auto.js into the file that the first argument names. `make auto` runs it.
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { build, transformSync } from 'esbuild'
import { minifySync } from 'vite'

const CLIENT = join(import.meta.dirname, '../client')
const FIXED_OPTIONS = join(import.meta.dirname, 'fixed-options.js')
const NO_MESSAGES = join(import.meta.dirname, 'no-messages.js')
const ON_FIRST_USE = join(import.meta.dirname, 'on-first-use.js')

/** @param {string} css */
const minifyCss = (css) => transformSync(css, { loader: 'css', minify: true }).code.trim()

/** @type {import('esbuild').Plugin} */
const plugin = {
  name: 'auto',
  setup(bundler) {
    bundler.onResolve({ filter: /^\.\/(validator|page-tools)\.js$/ }, () => ({ path: ON_FIRST_USE }))
    bundler.onResolve({ filter: /^\.\/(catalog|validate|hints|dry-run)\.js$/ }, () => ({ path: NO_MESSAGES }))
    bundler.onResolve({ filter: /^\.\/options\.js$/ }, () => ({ path: FIXED_OPTIONS }))
    bundler.onLoad({ filter: /[\\/]styles\.js$/ }, ({ path }) => ({
      contents: readFileSync(path, 'utf8').replace(/= `([^`]*)`/g, (_, css) => `= ${JSON.stringify(minifyCss(css))}`),
    }))
  },
}

const { metafile, outputFiles } = await build({
  entryPoints: [join(CLIENT, 'auto.js')],
  bundle: true,
  minify: true,
  format: 'esm',
  target: 'es2023',
  metafile: true,
  write: false,
  plugins: [plugin],
})

const foreign = Object.keys(metafile.inputs).filter((path) => path.includes('node_modules'))
if (foreign.length > 0) throw new Error(`The bundle must hold only lapgate's own code, not ${foreign.join(', ')}.`)

// Vite's minifier chooses names that compress better, which saves over a kilobyte.
const { code, errors } = minifySync('auto.js', outputFiles[0].text, { module: true, compress: { target: 'es2023' } })
if (errors.length > 0) throw new Error(errors[0].message)
writeFileSync(process.argv[2], `// Generated from kit/client/auto.js by \`make auto\`.\n${code}\n`)
