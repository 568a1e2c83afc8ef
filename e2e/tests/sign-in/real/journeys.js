// What real clients must be able to do, whichever authorization server the realm has.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { LATER_SDKS, TYPESCRIPT_1 } from './assistants.js'
import { CODEX } from './codex.js'
import { addTask, drivesTheBoard, personAtBoard } from './site.js'

export function testRealClients(site) {
  for (const { name, signIn } of [TYPESCRIPT_1, ...LATER_SDKS, CODEX]) {
    test(`${name} signs in once and drives the person's tab`, async (t) => {
      const person = await personAtBoard(t, site)
      const assistant = await signIn(t, site.endpoint, person)
      await drivesTheBoard(assistant, person)
      // Twice, since the second refresh needs the token that the first one gave.
      for (const title of assistant.outdate ? ['After one refresh', 'After another'] : []) {
        assistant.outdate()
        await drivesTheBoard(assistant, person, title)
      }
      assert.equal(person.consents, 1)
    })
  }

  async function readingOnly(t, { signIn }) {
    const person = await personAtBoard(t, site)
    const assistant = await signIn(t, site.endpoint, person, 'app:read')
    assert.match((await assistant.use(['get_state', {}]))[0], /Order stickers/)
    assert.equal(person.consents, 1)
    return { person, assistant }
  }

  for (const sdk of LATER_SDKS) {
    test(`${sdk.name} reads under app:read, and asks the person again before it acts`, async (t) => {
      const { person, assistant } = await readingOnly(t, sdk)
      await drivesTheBoard(assistant, person)
      assert.equal(person.consents, 2)
    })
  }

  // It answers insufficient_scope with a refresh if it can, and a refresh never widens a scope.
  test('TypeScript 1.x steps up from app:read only once it has no refresh token', async (t) => {
    const { person, assistant } = await readingOnly(t, TYPESCRIPT_1)
    await assert.rejects(assistant.use(addTask('Refused')), { code: 403 })
    await assistant.use(['get_state', {}])
    delete assistant.kept.tokens.refresh_token
    await drivesTheBoard(assistant, person)
    assert.equal(person.consents, 2)
    assert.equal(await person.page.getByText('Refused', { exact: true }).count(), 0)
  })
}
