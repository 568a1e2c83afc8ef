// What the compatibility tests share.
import assert from 'node:assert/strict'
import { realpathSync } from 'node:fs'
import { McpSession, mint } from '../../harness/index.js'
import { fails } from '../../tests/wire/support.js'

/** Asks the kernel, so that a harness which ignored `bin` would not pass. */
export function assertRuns(replica, build) {
  assert.equal(realpathSync(`/proc/${replica.pid}/exe`), realpathSync(build.bin))
}

/** Asserts that a replica admits exactly `room` more authenticated sessions, and ends them again. */
export async function assertRoomFor(room, url) {
  const { token } = await mint(url)
  const sessions = []
  for (let i = 0; i < room; i++) sessions.push(await McpSession.open(url, undefined, { token }))
  fails(await new McpSession(url).initialize({ token }), 503, 'session-capacity')
  for (const session of sessions) await session.delete()
}

/** The keys that an answer of `lapgate admin quota` gives as overridden. */
export const overridesOf = ({ overrides }) =>
  Object.fromEntries(Object.entries(overrides ?? {}).filter(([, value]) => value !== null))
