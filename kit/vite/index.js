import { execFile } from 'node:child_process'
import { readFile } from 'node:fs/promises'
import path from 'node:path'
import { defaultKit, howToInstall } from '../launcher/platform.js'

/**
 * @typedef {object} Options
 * @property {string} file The TypeScript file that has the message type, from Vite's root.
 * @property {string} [out] The module to write. Default: `file` with the extension `.agent.js`.
 * @property {string} [type] The union of the app's messages. Default: `Msg`.
 * @property {string} [state] The type of the app's state. Default: `State`, if there is one.
 * @property {string} [bin] The program to run. Default: `$LAPGATE_KIT_BIN`, else the `lapgate-kit` in this platform's
 *   package, else the one on the PATH.
 */

/** @typedef {{ failed: boolean, report: string, files: string[] }} Run */
/**
 * `module` is the text that was written, or `null` after a failure. `changed` compares it with the run before.
 * @typedef {Run & { module: string | null, changed: boolean }} Outcome
 */

const TYPESCRIPT = /\.[cm]?tsx?$/

/**
 * Runs `lapgate-kit annotations` before each build, and again whenever a file that it read changes.
 * @param {Options} options
 * @returns {import('vite').Plugin}
 */
export default function lapgate(options) {
  if (typeof options?.file !== 'string')
    throw new TypeError("lapgate: name the types' file, as in { file: 'src/msg.ts' }")
  const { bin = defaultKit() } = options
  const out = options.out ?? `${options.file.replace(TYPESCRIPT, '')}.agent.js`
  /** @type {import('vite').ResolvedConfig} */
  let config
  /** @type {import('vite').ViteDevServer | undefined} */
  let server
  /** @type {Promise<Outcome>} */
  let latest = Promise.resolve({ failed: false, report: '', files: [], module: null, changed: false })

  const outPath = () => path.resolve(config.root, out)

  /** Runs queue up, so that an older one never overwrites a newer. */
  function generate() {
    latest = latest.then(async (before) => {
      const run = await annotate({ ...options, out, bin }, config.root)
      if (run.report && !run.failed && run.report !== before.report) config.logger.warn(run.report)
      if (run.failed && server) config.logger.error(run.report)
      server?.watcher.add(run.files)
      const module = run.failed ? null : await readFile(outPath(), 'utf8').catch(() => null)
      return { ...run, module, changed: module !== before.module }
    })
    return latest
  }

  /** @type {(server: import('vite').ViteDevServer, file: string) => Promise<void>} */
  async function follow(server, file) {
    const before = await latest
    // A file that was not read may be the one that an import was missing.
    const matters = file === outPath() || before.files.includes(file) || (before.report && TYPESCRIPT.test(file))
    if (!matters) return
    // Vite has environments from version 6 on.
    const environments = Object.values(server.environments ?? [{ moduleGraph: server.moduleGraph, hot: server.ws }])
    // First, so that a page that loads meanwhile waits in `load` for the new module.
    for (const { moduleGraph } of environments) moduleGraph.onFileChange(outPath().replaceAll(path.sep, '/'))
    const { changed, failed } = await generate()
    if (!changed && !failed) return
    // The client reads its schema once, so a hot update would leave it enforcing the old one.
    for (const { hot } of environments) hot.send({ type: 'full-reload' })
  }

  /**
   * Vite has nothing to do when the module is written, as `follow` reloads the page if that is needed.
   * @param {{ file: string }} update
   */
  const skipOwnUpdate = ({ file }) => (path.resolve(file) === outPath() ? [] : undefined)

  return {
    name: 'lapgate',
    enforce: 'pre',

    configResolved(resolved) {
      config = resolved
    },

    configureServer(started) {
      server = started
      server.watcher.on('all', (_event, file) => void follow(started, path.resolve(file)))
    },

    async buildStart() {
      const { failed, report, files } = await generate()
      if (server) return
      // Vite never sees a file that holds only types.
      for (const file of files) this.addWatchFile(file)
      if (failed) this.error(report)
    },

    hotUpdate: skipOwnUpdate,
    // Its name before Vite 6.
    handleHotUpdate: skipOwnUpdate,

    async load(id) {
      if (path.resolve(id) !== outPath()) return
      // The last good module may lack a restriction that was just added.
      const { failed, report } = await latest
      if (failed) this.error(report)
    },
  }
}

/**
 * @param {Options & { out: string, bin: string }} options
 * @param {string} cwd
 * @returns {Promise<Run>}
 */
function annotate({ file, out, type, state, bin }, cwd) {
  const flags = Object.entries({ out, type, state }).flatMap(([name, value]) => (value ? [`--${name}=${value}`] : []))
  return new Promise((resolve) => {
    execFile(bin, ['annotations', '--list-files', ...flags, '--', file], { cwd }, (error, stdout, stderr) => {
      const notRun =
        error && `cannot run ${bin} (${error.code}); ${howToInstall('lapgate-kit')}, or give its path as the option "bin"`
      resolve({
        failed: error !== null,
        report: stderr.trimEnd() || notRun || '',
        files: stdout.split('\n').filter(Boolean),
      })
    })
  })
}
