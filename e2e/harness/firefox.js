// Firefox, by WebDriver BiDi. Playwright wants its own patched build, or commands that the ESR lacks, so Puppeteer drives it.
import { launch } from 'puppeteer-core'
import { tool } from './programs.js'

/** Debian's name for it, then everybody else's. */
function findFirefox() {
  try {
    return tool('firefox-esr')
  } catch {
    return tool('firefox')
  }
}

/**
 * Starts the machine's own Firefox, headless: the one at $FIREFOX_BIN, or else the one on PATH.
 * @param {import('./scope.js').Owner} owner
 */
export async function launchFirefox(owner) {
  const browser = await launch({ browser: 'firefox', executablePath: process.env.FIREFOX_BIN ?? findFirefox(), timeout: 60_000 })
  owner.after(() => browser.close())
  return browser
}
