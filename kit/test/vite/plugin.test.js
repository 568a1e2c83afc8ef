import assert from 'node:assert/strict'
import { test } from 'node:test'
import lapgate from 'lapgate/vite'
import { build, createLogger, createServer } from 'vite'
import { lapgateKitBin, reservePort, until } from '../../../e2e/harness/index.js'
import { newPage } from '../page.js'
import { createProject, filesIn } from '../project.js'

const wipe = (tags) => `/** ${tags} */\nexport type Wipe = { type: 'wipe' }\n`

const app = (tags) =>
  createProject({
    'index.html': '<script type="module" src="/src/main.js"></script>',
    'src/main.js': "import schema from './msg.agent.js'\ndocument.title = schema.annotations.wipe.dispatchMode",
    'src/msg.ts': "import type { Wipe } from './wipe'\nexport type Msg = { type: 'open' } | Wipe",
    'src/wipe.ts': wipe(tags),
  })

const configFor = ({ root }, options) => ({
  root,
  logLevel: 'silent',
  plugins: [lapgate({ file: 'src/msg.ts', bin: lapgateKitBin(), ...options })],
})

const bundleOf = (project) => Object.values(filesIn(project.path('dist/assets'))).join('')

/** Watchers start in their own time, so the edit is repeated until it is seen. */
async function editUntil(project, text, seen, what) {
  let editedAt = 0
  await until(() => {
    if (Date.now() - editedAt > 3000) {
      project.write('src/wipe.ts', text)
      editedAt = Date.now()
    }
    return seen()
  }, what)
}

test('a build bundles the schema, and passes warnings on', async () => {
  const project = app('@humanOnly @intents("x")')
  const warnings = []
  await build({ ...configFor(project), customLogger: { ...createLogger('silent'), warn: (it) => warnings.push(it) } })
  assert.match(bundleOf(project), /human-only/)
  assert.match(warnings.join(), /did you mean @intent\?/)
})

test('a violation or a missing program fails the build', async () => {
  await assert.rejects(build(configFor(app("@intent('x')"))), /src\/wipe\.ts:1:5 {2}\[agent-annotation-syntax\]/)
  await assert.rejects(build(configFor(app(''), { bin: 'no-such-lapgate-kit' })), /install lapgate-kit/)
})

test('a watching build follows a file that holds only types', async (t) => {
  const project = app('')
  const watcher = await build({ ...configFor(project), build: { watch: {}, emptyOutDir: false } })
  t.after(() => watcher.close())
  await until(() => bundleOf(project).includes('shared'), 'the first build')
  await editUntil(project, wipe('@humanOnly'), () => bundleOf(project).includes('human-only'), 'the second build')
})

test('the dev server follows changes, and serves no stale schema while a tag is broken', async (t) => {
  const project = app('')
  const server = await createServer({ ...configFor(project), server: { host: '127.0.0.1', port: await reservePort() } })
  t.after(() => server.close())
  const [url] = (await server.listen()).resolvedUrls.local
  const page = await newPage(t)
  await page.goto(url)
  const shows = (title) => async () => (await page.title().catch(() => '')) === title
  const overlay = () =>
    page
      .getByText('[agent-annotation-syntax]')
      .count()
      .catch(() => 0)
  await until(shows('shared'), 'the first load')

  await editUntil(project, wipe('@humanOnly'), shows('human-only'), 'the new tag')
  await editUntil(project, wipe('@humanOnly @emits()'), overlay, 'the error overlay')
  assert.equal((await fetch(`${url}src/msg.agent.js`)).status, 500)
  await editUntil(project, wipe('@humanOnly'), shows('human-only'), 'the recovery')
})

test('a dev server that starts with a broken tag, and so with no module, recovers', async (t) => {
  const project = app('@emits()')
  const server = await createServer({ ...configFor(project), server: { host: '127.0.0.1', port: await reservePort() } })
  t.after(() => server.close())
  const page = await newPage(t)
  await page.goto((await server.listen()).resolvedUrls.local[0])
  await page.locator('vite-error-overlay').waitFor({ state: 'attached' })
  const recovered = async () => (await page.title().catch(() => '')) === 'human-only'
  await editUntil(project, wipe('@humanOnly'), recovered, 'the recovery')
})
