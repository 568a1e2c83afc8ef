// The Codex CLI as an assistant, with a script in place of its model, a home of its own, and no way to the internet.
import assert from 'node:assert/strict'
import { globSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { json } from 'node:stream/consumers'
import { Child, LOOPBACK, ROOT, listen, output, tempDir } from '../../../harness/index.js'

// The package's own launcher would leave this program running when it is killed.
const [PROGRAM] = globSync(join(ROOT, 'node_modules/@openai/codex-*/vendor/*/bin/codex'))

/** Has Codex make each call that is put in `script`, and adds to `seen` the results that it passes on. */
async function startModel(t) {
  const model = { script: [], seen: [] }
  const server = createServer(async (request, response) => {
    if (request.url !== '/v1/responses') return response.writeHead(404).end()
    const { output: result } = (await json(request)).input.at(-1)
    if (result) model.seen.push(typeof result === 'string' ? result : JSON.stringify(result))
    const [name, args] = model.script.shift() ?? []
    const item = name
      ? { type: 'function_call', call_id: name, namespace: 'mcp__lapgate', name, arguments: JSON.stringify(args) }
      : { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: 'Done.' }] }
    const events = [{ type: 'response.output_item.done', item }, { type: 'response.completed', response: { id: 'r' } }]
    response.writeHead(200, { 'content-type': 'text/event-stream' })
    response.end(events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join(''))
  })
  return Object.assign(model, { url: `http://${LOOPBACK}:${await listen(t, server)}` })
}

const config = (endpoint, modelUrl) => `model = "scripted"
model_provider = "scripted"
model_providers.scripted = { name = "scripted", base_url = "${modelUrl}/v1", wire_api = "responses" }
check_for_update_on_startup = false
analytics = { enabled = false }
features = { plugins = false, apps = false }
mcp_oauth_credentials_store = "file"
mcp_servers.lapgate = { url = "${endpoint}", required = true, default_tools_approval_mode = "approve", startup_timeout_sec = 60 }
`

export const CODEX = {
  name: 'Codex',
  async signIn(t, endpoint, person) {
    const [home, model] = [tempDir(), await startModel(t)]
    mkdirSync(join(home, '.codex'))
    writeFileSync(join(home, '.codex/config.toml'), config(endpoint, model.url))
    // It inherits no variable. Its proxy for all but loopback is the model's server, which forwards nothing.
    const env = { HOME: home, PATH: '/usr/bin:/bin', BROWSER: 'true', ALL_PROXY: model.url, NO_PROXY: LOOPBACK }
    const codex = ['-i', ...Object.entries(env).map(([name, value]) => `${name}=${value}`), PROGRAM]

    // Its metadata document is on the internet, where the gateway would have to fetch it.
    const login = new Child(t, 'env', [...codex, 'mcp', 'login', 'lapgate', '--oauth-client-registration=dcr'], { cwd: home })
    const link = () => /http:\S+code_challenge\S+/.exec([...login.stdout, ...login.stderr].join('\n'))?.[0]
    await person.allow(await login.until(link, 'Codex gave a link'))
    assert.equal((await login.exited).code, 0, login.stderr.join('\n'))

    return {
      async use(...calls) {
        model.script = calls
        await output('env', [...codex, 'exec', '--skip-git-repo-check', 'Go'], { cwd: home })
        return model.seen.splice(0)
      },
      outdate() {
        const file = join(home, '.codex/.credentials.json')
        const stored = JSON.parse(readFileSync(file, 'utf8'))
        for (const tokens of Object.values(stored)) Object.assign(tokens, { access_token: 'outdated', expires_at: 1 })
        writeFileSync(file, JSON.stringify(stored))
      },
    }
  },
}
