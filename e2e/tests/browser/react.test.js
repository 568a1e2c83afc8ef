import assert from 'node:assert/strict'
import { test } from 'node:test'
import { bundle } from './page-support.js'
import { card, connectAssistant, openPage, press, propose, startSite } from './support.js'

const IMPORTS = `
  import { StrictMode, useReducer, useState } from 'react'
  import { createRoot } from 'react-dom/client'
  import { ConfirmCards, ConnectPanel, useAction, useAgent } from '../../../kit/react/index.js'`

async function openApp(t, source) {
  const { url } = await startSite(t, async (gatewayUrl) => {
    const contents = `${IMPORTS}
      const baseUrl = '${gatewayUrl}/agent'
      ${source}
      createRoot(document.querySelector('main')).render(<StrictMode><App /><ConnectPanel /><ConfirmCards /></StrictMode>)`
    return { 'index.html': '<main></main><script src="app.js"></script>', 'app.js': await bundle(contents) }
  })
  const { page } = await openPage(t, url)
  return { page, assistant: await connectAssistant(t, page) }
}

test("useAction offers a function while its component is mounted, with the last render's values", async (t) => {
  const { page, assistant } = await openApp(t, `
    function Reset({ count, setCount }) {
      useAction('reset', { description: 'Reset', confirm: () => 'Forget ' + count, run: () => setCount(0) })
      return null
    }
    function App() {
      const [count, setCount] = useState(0)
      const add = { description: 'Add', run: () => setCount(count + 1) }
      useAgent({ name: 'Counter', baseUrl, state: () => ({ count }), actions: { add } })
      return count > 0 && <Reset count={count} setCount={setCount} />
    }`)
  const names = ({ actions }) => actions.map(({ variant }) => variant)
  assert.deepEqual(names(assistant.greeting), ['add'])
  await assistant.send({ type: 'add' })
  const added = await assistant.send({ type: 'add' })
  assert.deepEqual([added.stateDiff[0].value, names(added)], [2, ['add', 'reset']])

  const resetting = propose(assistant, { type: 'reset' })
  await card(page).getByText('Forget 2').waitFor()
  await press(page, 'Approve')
  assert.deepEqual((await resetting).stateAfter, { count: 0 })
  assert.deepEqual(names(await assistant.call('list_actions')), ['add'])
})

for (const [how, option] of [['is given', 'reducer'], ['is not given', '']]) {
  test(`a reducer that throws is a failure when it ${how} to useAgent`, async (t) => {
    const { page, assistant } = await openApp(t, `
      function reducer(count, { type }) {
        if (type !== 'add') throw new Error('no such thing')
        return count + 1
      }
      function App() {
        const [count, dispatch] = useReducer(reducer, 0)
        useAgent(count, dispatch, { name: 'Counter', baseUrl, ${option} })
        return <h1>{count}</h1>
      }`)
    const { outcome, error } = await assistant.send({ type: 'break' })
    assert.deepEqual([outcome, error], ['failed', { message: 'no such thing' }])
    if (!option) return
    await assistant.send({ type: 'add' })
    assert.equal(await page.getByRole('heading').textContent(), '1')
  })
}
