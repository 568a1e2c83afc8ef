import { hostView } from '../../../kit/test/mcp-app/host.js'

/** Does as a chat host would: calls a tool, and shows the view that the server attaches to it. */
export async function showTool(t, client, name, args = {}, options = {}) {
  const { tools } = await client.listTools()
  const { contents } = await client.readResource({ uri: tools.find((it) => it.name === name)._meta.ui.resourceUri })
  const oncalltool = (params) => client.callTool({ name: params.name, arguments: params.arguments })
  const host = await hostView(t, contents[0].text, { handlers: { oncalltool }, ...options })
  await host.tell('sendToolInput', { arguments: args })
  const result = await client.callTool({ name, arguments: args })
  await host.tell('sendToolResult', result)
  return { ...host, result }
}
