// The real Codex CLI, with a scripted model.
import { globSync } from 'node:fs'
import { join } from 'node:path'
import { makeHome } from './host-home.js'
import { LOOPBACK } from './ports.js'
import { ROOT } from './programs.js'
import { startModel } from './scripted-model.js'

// The package's own launcher would leave this program running when it is killed.
const [PROGRAM] = globSync(join(ROOT, 'node_modules/@openai/codex-*/vendor/*/bin/codex'))
const NAMESPACE = 'mcp__lapgate'

/** @type {import('./scripted-model.js').Dialect} */
const RESPONSES_API = {
  path: /^\/v1\/responses$/,
  tools(/** @type {{ tools: { name: string, tools: any[] }[] }} */ { tools }) {
    const offered = tools.find(({ name }) => name === NAMESPACE)?.tools ?? []
    return offered.map(({ name, description, parameters }) => ({ name, description, inputSchema: parameters }))
  },
  result(/** @type {{ input: { output: string | { text: string }[] }[] }} */ { input }) {
    const { output } = input[input.length - 1]
    return typeof output === 'string' ? output : output.map(({ text }) => text).join('\n')
  },
  reply(call) {
    const item = call
      ? { type: 'function_call', call_id: call.id, namespace: NAMESPACE, name: call.name, arguments: JSON.stringify(call.args) }
      : { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: 'Done.' }] }
    return [{ type: 'response.output_item.done', item }, { type: 'response.completed', response: { id: 'r' } }]
  },
}

/** @param {import('./host-home.js').Server} server @param {string} modelUrl */
const config = (server, modelUrl) => `model = "scripted"
model_provider = "scripted"
model_providers.scripted = { name = "scripted", base_url = "${modelUrl}/v1", wire_api = "responses" }
check_for_update_on_startup = false
analytics = { enabled = false }
features = { plugins = false, apps = false }
mcp_oauth_credentials_store = "file"

[mcp_servers.lapgate]
${Object.entries(server).map(([key, value]) => `${key} = ${JSON.stringify(value)}`).join('\n')}
required = true
default_tools_approval_mode = "approve"
startup_timeout_sec = 60
`

/** @param {import('./scope.js').Owner} owner @param {import('./host-home.js').Server} server */
export async function setUpCodex(owner, server) {
  const model = await startModel(owner, RESPONSES_API)
  // Its proxy for all but loopback is the model's server, which forwards nothing.
  const variables = { BROWSER: 'true', ALL_PROXY: model.url, NO_PROXY: LOOPBACK }
  const home = makeHome(owner, { file: '.codex/config.toml', text: config(server, model.url) }, variables)
  /** @param {string[]} args */
  const start = (...args) => home.start(PROGRAM, args)
  return { home: home.path, start, converse: () => model.converseWith(start('exec', '--skip-git-repo-check', 'Go')) }
}
