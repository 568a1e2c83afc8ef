// One Chromium for a test file, and a page of its own for each test.
import { after } from 'node:test'
import { launchLeanChromium } from './chromium.js'

const browser = await launchLeanChromium()
after(() => browser.close())

export async function newPage(t, options) {
  const context = await browser.newContext(options)
  t.after(() => context.close())
  context.setDefaultTimeout(60_000)
  return context.newPage()
}
