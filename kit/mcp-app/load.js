// Built into lapgate-kit, which runs it in the author's project: node --eval <this> SOURCE ANSWER
import { writeFileSync } from 'node:fs'
import { pathToFileURL } from 'node:url'
import { stripVTControlCharacters } from 'node:util'

const [source, answerFile] = process.argv.slice(1)

/**
 * Node reads plain TypeScript by itself. Vite adds JSX, decorators, `?raw` and imports without an extension.
 * @returns {Promise<{ default?: Record<symbol, (() => Promise<object>) | undefined> }>}
 */
async function evaluate() {
  const vite = await import('vite').catch((error) => {
    if (error.code !== 'ERR_MODULE_NOT_FOUND') throw error
  })
  if (vite?.runnerImport) {
    return Object((await vite.runnerImport(source, { logLevel: 'silent', resolve: { tsconfigPaths: true } })).module)
  }
  return import(pathToFileURL(source).href).catch((error) => {
    if (error instanceof SyntaxError || String(error?.code).startsWith('ERR_')) {
      // Node says where a syntax error is only at the top of its stack.
      const place = /^(?:file:\/\/)?(\/.+:\d+)\n/.exec(error.stack)?.[1]
      if (place) error.message += ` (${place})`
      error.message +=
        '\nNode alone reads only plain TypeScript, in a package with "type": "module". ' +
        'For more, run `npm install -D vite` (6.1 or later).'
    }
    throw error
  })
}

async function answer() {
  try {
    const render = (await evaluate()).default?.[Symbol.for('lapgate.mcp-app.render')]
    if (render) return JSON.stringify({ definition: await render() }, wellFormed)
    throw new Error(
      "its default export is not an app; export defineMcpApp({ … }) from 'lapgate/mcp-app', " +
        'or start the name of a helper file with "-"',
    )
  } catch (error) {
    const message = stripVTControlCharacters(error instanceof Error ? error.message : String(error))
    return JSON.stringify({ error: message }, wellFormed)
  }
}

/** @type {(key: string, value: unknown) => unknown} */
const wellFormed = (_key, value) => (typeof value === 'string' ? value.toWellFormed() : value)

writeFileSync(answerFile, await answer())
// The module may have left a timer running.
process.exit(0)
