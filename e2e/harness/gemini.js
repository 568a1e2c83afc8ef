// The real Gemini CLI, with a scripted model. Run it only after `enterOwnNetwork`, as nothing else keeps it from the internet.
import { join } from 'node:path'
import { makeHome } from './host-home.js'
import { ROOT } from './programs.js'
import { startModel } from './scripted-model.js'

const SCRIPT = join(ROOT, 'node_modules/.bin/gemini')
const PREFIX = 'mcp_lapgate_'

/** @type {import('./scripted-model.js').Dialect} */
const GEMINI_API = {
  path: /:streamGenerateContent\b/,
  tools: (/** @type {{ tools: { functionDeclarations?: any[] }[] }} */ { tools }) =>
    tools
      .flatMap(({ functionDeclarations = [] }) => functionDeclarations)
      .filter(({ name }) => name.startsWith(PREFIX))
      .map(({ name, description, parametersJsonSchema }) => ({ name: name.slice(PREFIX.length), description, inputSchema: parametersJsonSchema })),
  result(/** @type {{ contents: { parts: any[] }[] }} */ { contents }) {
    const { parts } = contents[contents.length - 1]
    const response = parts.find((part) => part.functionResponse)?.functionResponse.response
    if (!response) throw new Error(`Gemini CLI sent its model no result, but ${JSON.stringify(parts)}`)
    return response.output ?? response.error
  },
  reply(call) {
    const part = call ? { functionCall: { name: PREFIX + call.name, args: call.args } } : { text: 'Done.' }
    return [{ candidates: [{ content: { role: 'model', parts: [part] }, finishReason: 'STOP' }] }]
  },
}

/** @param {import('./scope.js').Owner} owner @param {import('./host-home.js').Server} server */
export async function setUpGemini(owner, server) {
  const model = await startModel(owner, GEMINI_API)
  const settings = {
    privacy: { usageStatisticsEnabled: false },
    security: { auth: { selectedType: 'gemini-api-key' }, folderTrust: { enabled: false } },
    mcpServers: { lapgate: { ...server, type: 'url' in server ? 'http' : undefined, trust: true } },
  }
  // It would otherwise start a second copy of itself, which outlives the first when that is killed.
  const variables = { GEMINI_API_KEY: 'unused', GOOGLE_GEMINI_BASE_URL: model.url, GEMINI_CLI_NO_RELAUNCH: 'true' }
  const home = makeHome(owner, { file: '.gemini/settings.json', text: JSON.stringify(settings) }, variables)
  // With no model named, it would first ask one which to use.
  return { converse: () => model.converseWith(home.start(process.execPath, [SCRIPT, '--model', 'gemini-2.5-flash', '--prompt', 'Go'])) }
}
