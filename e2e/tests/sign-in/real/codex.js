// The Codex CLI as an assistant that signs in.
import assert from 'node:assert/strict'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setUpCodex } from '../../../harness/codex.js'

export const CODEX = {
  name: 'Codex',
  async signIn(t, endpoint, person) {
    const codex = await setUpCodex(t, { url: endpoint })

    // Its metadata document is on the internet, where the gateway would have to fetch it.
    const login = codex.start('mcp', 'login', 'lapgate', '--oauth-client-registration=dcr')
    const link = () => /http:\S+code_challenge\S+/.exec([...login.stdout, ...login.stderr].join('\n'))?.[0]
    await person.allow(await login.until(link, 'Codex gave a link'))
    assert.equal((await login.exited).code, 0, login.stderr.join('\n'))

    return {
      async use(...calls) {
        const model = await codex.converse()
        const results = []
        for (const [name, args] of calls) results.push(await model.call(name, args))
        await model.end()
        return results
      },
      outdate() {
        const file = join(codex.home, '.codex/.credentials.json')
        const stored = JSON.parse(readFileSync(file, 'utf8'))
        for (const tokens of Object.values(stored)) Object.assign(tokens, { access_token: 'outdated', expires_at: 1 })
        writeFileSync(file, JSON.stringify(stored))
      },
    }
  },
}
