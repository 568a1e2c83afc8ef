import { execFile } from 'node:child_process'
import path from 'node:path'

/**
 * @typedef {object} Options
 * @property {string} file The TypeScript file that has the message type, from Vite's root.
 * @property {string} [out] The module to write. Default: `file` with the extension `.agent.js`.
 * @property {string} [type] The union of the app's messages. Default: `Msg`.
 * @property {string} [state] The type of the app's state. Default: `State`, if there is one.
 * @property {string} [bin] The program to run. Default: `$LAPGATE_KIT_BIN`, else `lapgate-kit` on the PATH.
 */

/** @typedef {{ failed: boolean, report: string, files: string[] }} Outcome */

const TYPESCRIPT = /\.[cm]?tsx?$/

/**
 * Runs `lapgate-kit annotations` before each build, and again whenever a file that it read changes.
 * @param {Options} options
 * @returns {import('vite').Plugin}
 */
export default function lapgate(options) {
  if (typeof options?.file !== 'string')
    throw new TypeError("lapgate: name the types' file, as in { file: 'src/msg.ts' }")
  const out = options.out ?? `${options.file.replace(TYPESCRIPT, '')}.agent.js`
  /** @type {import('vite').ResolvedConfig} */
  let config
  /** @type {import('vite').ViteDevServer | undefined} */
  let server
  /** @type {Promise<Outcome>} */
  let latest = Promise.resolve({ failed: false, report: '', files: [] })

  const outPath = () => path.resolve(config.root, out)

  /** Runs queue up, so that an older one never overwrites a newer. */
  function generate() {
    latest = latest.then(async () => {
      const outcome = await annotate({ ...options, out }, config.root)
      if (outcome.report && !outcome.failed) config.logger.warn(outcome.report)
      if (outcome.failed && server) config.logger.error(outcome.report)
      server?.watcher.add(outcome.files)
      return outcome
    })
    return latest
  }

  return {
    name: 'lapgate',
    enforce: 'pre',

    configResolved(resolved) {
      config = resolved
    },

    configureServer(started) {
      server = started
    },

    async buildStart() {
      const { failed, report, files } = await generate()
      if (server) return
      // Vite never sees a file that holds only types.
      for (const file of files) this.addWatchFile(file)
      if (failed) this.error(report)
    },

    async watchChange(file) {
      if (!server) return
      const before = await latest
      // A file that was not read may be the one that an import was missing.
      const matters = before.files.includes(path.resolve(file)) || (before.report && TYPESCRIPT.test(file))
      if (!matters) return
      const after = await generate()
      if (!before.failed && !after.failed) return
      // The module on disk may be unchanged, while whether it loads has changed.
      for (const { moduleGraph, hot } of Object.values(server.environments)) {
        moduleGraph.onFileChange(outPath().replaceAll(path.sep, '/'))
        hot.send({ type: 'full-reload' })
      }
    },

    async load(id) {
      if (path.resolve(id) !== outPath()) return
      // The last good module may lack a restriction that was just added.
      const { failed, report } = await latest
      if (failed) this.error(report)
    },
  }
}

/**
 * @param {Options & { out: string }} options
 * @param {string} cwd
 * @returns {Promise<Outcome>}
 */
function annotate({ file, out, type, state, bin = process.env.LAPGATE_KIT_BIN || 'lapgate-kit' }, cwd) {
  const flags = Object.entries({ out, type, state }).flatMap(([name, value]) => (value ? [`--${name}=${value}`] : []))
  return new Promise((resolve) => {
    execFile(bin, ['annotations', '--list-files', ...flags, '--', file], { cwd }, (error, stdout, stderr) => {
      const notRun =
        error && `cannot run ${bin} (${error.code}); install lapgate-kit, or give its path as the option "bin"`
      resolve({
        failed: error !== null,
        report: stderr.trimEnd() || notRun || '',
        files: stdout.split('\n').filter(Boolean),
      })
    })
  })
}
