// React's Fast Refresh swaps a component in place, and would leave `useAgent` with the schema that it mounted with.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import react from '@vitejs/plugin-react'
import lapgate from 'lapgate/vite'
import { createServer } from 'vite'
import { lapgateKitBin, LOOPBACK, reservePort, ROOT, startGateway, until } from '../../../e2e/harness/index.js'
import { connectAssistant, openPage } from '../../../e2e/tests/browser/support.js'
import { createProject } from '../project.js'

const messages = (tags) => `/** ${tags} */\nexport type Msg = { type: 'add' }`

const counter = (title) => `import { ConnectPanel, useAgent } from 'lapgate/react'
  import { useReducer } from 'react'
  export function Counter({ schema }) {
    const [count, dispatch] = useReducer((count) => count + 1, 0)
    useAgent(count, dispatch, { name: 'Counter', schema })
    return <><h1>${title} {schema.annotations.add.dispatchMode} {count}</h1><ConnectPanel /></>
  }`

const APP = `import { Counter } from './counter.jsx'
  import schema from './msg.agent.js'
  export function App() { return <Counter schema={schema} /> }`
const MOUNT = `import { createRoot } from 'react-dom/client'
  createRoot(document.getElementById('app')).render(<App />)`

const LAYOUTS = {
  'a parent component': { 'app.jsx': APP, 'main.jsx': `import { App } from './app.jsx'\n${MOUNT}` },
  'the entry module': { 'main.jsx': `${APP.replace('export ', '')}\n${MOUNT}` },
}

async function serve(t, { root }) {
  const gateway = await startGateway(t)
  const server = await createServer({
    root,
    logLevel: 'silent',
    plugins: [react(), lapgate({ file: 'msg.ts', bin: lapgateKitBin() })],
    resolve: { alias: { 'lapgate/react': `${ROOT}/kit/react/index.js` } },
    server: {
      host: LOOPBACK,
      port: await reservePort(),
      fs: { allow: [root, ROOT] },
      proxy: { '/agent': { target: gateway.url, ws: true } },
    },
  })
  t.after(() => server.close())
  return (await server.listen()).resolvedUrls.local[0]
}

for (const [importer, layout] of Object.entries(LAYOUTS)) {
  test(`a tag added under the dev server is enforced, when ${importer} imports the schema`, async (t) => {
    const files = {
      'index.html': '<div id="app"></div><script type="module" src="/main.jsx"></script>',
      'counter.jsx': counter('First'),
      'msg.ts': messages(''),
      ...layout,
    }
    const project = createProject(files, ['react', 'react-dom'])
    const { page } = await openPage(t, await serve(t, project))
    const heading = (name) => page.getByRole('heading', { name }).waitFor()
    const { send, tool } = await connectAssistant(t, page)
    assert.equal((await send({ type: 'add' })).status, 'dispatched')

    // An edit that leaves the schema as it is keeps the page's state.
    project.write('msg.ts', messages('Counts up.'))
    project.write('counter.jsx', counter('Second'))
    await heading('Second shared 1')

    project.write('msg.ts', messages('@humanOnly'))
    await heading('human-only')
    const answer = await until(async () => {
      const result = await tool('send_message', { msg: { type: 'add' } })
      return !result.isError && result.structuredContent
    }, 'the tab answered')
    assert.deepEqual([answer.status, answer.reason], ['rejected', 'human-only'])
  })
}
