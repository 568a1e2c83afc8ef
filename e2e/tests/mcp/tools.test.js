// What the tools say of themselves, on the endpoint and on the bridge, and that the manual says the same.
import assert from 'node:assert/strict'
import { after, test } from 'node:test'
import { bridgeClient, sdkClient, startGateway } from '../../harness/index.js'
import { readDoc } from './support.js'

const { url } = await startGateway({ after })
const clients = {
  endpoint: (await sdkClient({ after }, url)).client,
  bridge: (await bridgeClient({ after })).client,
}
const lists = { endpoint: await clients.endpoint.listTools(), bridge: await clients.bridge.listTools() }

/** connect_session and get_state describe these for all tools. */
const DESCRIBED_ONCE = ['budget', 'path', 'offset', 'limit']

const namesOf = (tools, match = () => true) => tools.filter(match).map(({ name }) => name)

/** The rows of the first table under a heading, as lists of cells with no code marks. */
function table(doc, heading) {
  const [rows] = doc.slice(doc.indexOf(`\n## ${heading}\n`)).match(/(^\|.*\n)+/m)
  const cells = (row) => row.replaceAll('`', '').split('|').slice(1, -1)
  return rows
    .trim()
    .split('\n')
    .slice(2)
    .map((row) => cells(row).map((cell) => cell.trim()))
}

for (const [door, { tools }] of Object.entries(lists)) {
  test(`${door}: instructions say how to begin, and to keep the handle`, () => {
    for (const word of [/connect_session/, /session_handle/]) assert.match(clients[door].getInstructions(), word)
  })

  test(`${door}: each tool has a title and a description, and each argument a plain type and a description`, () => {
    assert.equal(new Set(tools.map(({ title }) => title)).size, 19)
    const check = (path, { properties = {} }) => {
      for (const [name, property] of Object.entries(properties)) {
        assert.match(property.type, /^(string|number|integer|boolean|object)$/, `${path}.${name}`)
        check(`${path}.${name}`, property)
      }
    }
    for (const { name, title, description, inputSchema } of tools) {
      assert.ok(title && description, name)
      assert.ok(
        Object.entries(inputSchema.properties).every(([name, { description }]) => description || DESCRIBED_ONCE.includes(name)),
        name,
      )
      assert.doesNotMatch(JSON.stringify(inputSchema), /"(\$ref|anyOf|oneOf|allOf|x-mcp-header)"/, name)
      check(name, inputSchema)
    }
  })

  test(`${door}: only send_message may destroy, and only four tools change anything`, () => {
    const changing = tools.filter(({ annotations }) => annotations.readOnlyHint !== true)
    assert.deepEqual(namesOf(changing), ['connect_session', 'disconnect_session', 'send_message', 'narrate'])
    // The hint is true unless it is given.
    assert.deepEqual(
      namesOf(changing, ({ annotations }) => annotations.destructiveHint !== false),
      ['send_message'],
    )
  })

  test(`${door}: every tool but connect_session takes an optional session_handle`, () => {
    for (const { name, inputSchema } of tools.slice(1)) {
      assert.equal(inputSchema.properties.session_handle.type, 'string', name)
      assert.ok(!inputSchema.required?.includes('session_handle'), name)
    }
  })

  test(`${door}: docs/tools.md has each tool with its hint, and each argument with its type`, () => {
    const doc = readDoc('tools.md')
    const hint = ({ readOnlyHint, destructiveHint }) =>
      readOnlyHint ? 'read-only' : destructiveHint ? 'destructive' : ''
    assert.deepEqual(
      table(doc, 'Tools').map((row) => row.slice(0, 2)),
      tools.map(({ name, annotations }) => [name, hint(annotations)]),
    )
    const documented = table(doc, 'Arguments').flatMap(([tool, argument, type, fallback]) => {
      const isRequired = ['required', `required by the ${door}`].includes(fallback)
      const owners = tool === 'all others' ? namesOf(tools).slice(1) : tool.split(', ')
      return owners.map((owner) => `${owner} ${argument} ${type} ${isRequired}`)
    })
    const offered = tools.flatMap(({ name, inputSchema: { properties, required = [] } }) =>
      Object.entries(properties).map(([key, { type }]) => `${name} ${key} ${type} ${required.includes(key)}`),
    )
    assert.deepEqual(documented.sort(), offered.sort())
  })
}

test("the manual's allow-list for Claude Code is every tool that destroys nothing", () => {
  const blocks = [...readDoc('mcp-clients.md').matchAll(/^```json\n(.*?)^```/gms)].map(([, json]) => JSON.parse(json))
  const harmless = namesOf(lists.endpoint.tools, ({ annotations }) => !annotations.destructiveHint)
  assert.deepEqual(
    blocks.find((block) => block.permissions).permissions.allow,
    harmless.map((name) => `mcp__lapgate__${name}`),
  )
})

test("the endpoint's prompt needs only a token", async () => {
  const { messages } = await clients.endpoint.getPrompt({ name: 'llui-connect', arguments: { token: 'agt_x' } })
  assert.match(messages[0].content.text, /connect_session.*token="agt_x"/s)
})
