// A person at a page in Firefox. Elements are found by their text, through shadow roots.
import { after } from 'node:test'
import { launchFirefox } from '../../harness/firefox.js'
import { until } from '../../harness/index.js'

const browser = await launchFirefox({ after })

/** `faults` lists the page's uncaught errors and CSP breaches, over all its loads. */
export async function openPage(t, url) {
  const page = await browser.newPage()
  t.after(() => page.close())
  const faults = []
  page.on('pageerror', (error) => faults.push(error.message))
  // Firefox does not report a breach to its driver.
  await page.evaluateOnNewDocument(() => addEventListener('securitypolicyviolation', ({ violatedDirective }) => reportError(new Error(violatedDirective))))
  await page.setViewport({ width: 1280, height: 800 })
  await page.goto(url)
  return { page, faults }
}

/** The visible element that matches and has this text, once there is one. */
export function shows(page, selector, text) {
  async function find() {
    for (const element of await page.$$(`pierce/${selector}`)) {
      if (await element.evaluate((it, text) => it.checkVisibility() && it.textContent.includes(text), text)) return element
    }
  }
  return until(find, `${selector} to show "${text}"`)
}

export const showsStatus = (page, text) => shows(page, '[part=status]', text)

/** A real click, once the button takes one. */
export async function press(page, name) {
  await (await shows(page, 'button:not([aria-disabled])', name)).click()
}

/** Presses Connect, and returns the snippet. */
export async function connect(page) {
  await press(page, 'Connect an assistant')
  await showsStatus(page, 'Waiting for your assistant')
  return page.$eval('pierce/[part=snippet]', ({ value }) => value)
}
