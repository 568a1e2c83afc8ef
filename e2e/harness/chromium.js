import { accessSync, constants } from 'node:fs'
import { delimiter, join } from 'node:path'
import { chromium } from 'playwright-core'

const PROGRAM_NAMES = ['chromium', 'chromium-browser', 'google-chrome']

/** @param {string} path */
function isExecutable(path) {
  try {
    accessSync(path, constants.X_OK)
    return true
  } catch {
    return false
  }
}

/**
 * Starts the machine's own Chromium, headless: the one at $CHROMIUM_BIN, or else the first on PATH.
 * @param {{ flags?: string[], withoutFlags?: string[] }} [options] to add to Playwright's command line, and to take off it
 */
export function launchChromium({ flags = [], withoutFlags = [] } = {}) {
  const folders = (process.env.PATH ?? '').split(delimiter)
  const executablePath =
    process.env.CHROMIUM_BIN ??
    PROGRAM_NAMES.flatMap((name) => folders.map((folder) => join(folder, name))).find(isExecutable)
  if (!executablePath) throw new Error('No Chromium on PATH. Install it (apt install chromium) or set CHROMIUM_BIN.')
  return chromium.launch({ executablePath, ignoreDefaultArgs: withoutFlags, args: ['--disable-gpu', '--disable-quic', ...flags] })
}

/**
 * Collects what a healthy page never produces: uncaught errors and breaches of its Content-Security-Policy.
 * @param {import('playwright-core').Page} page
 * @returns {string[]} grows as the page runs
 */
export function watchForFaults(page) {
  /** @type {string[]} */
  const faults = []
  page.on('pageerror', (error) => faults.push(error.message))
  page.on('console', (message) => {
    if (/Content.Security.Policy|Trusted(HTML|Script| Type)/i.test(message.text())) faults.push(message.text())
  })
  return faults
}
