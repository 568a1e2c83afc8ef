/**
 * @typedef {object} HostContext
 * @property {'light' | 'dark'} [theme]
 * @property {string} [locale]
 * @property {string} [timeZone]
 * @property {string} [displayMode]
 * @property {{ variables?: Record<string, string | undefined>, css?: { fonts?: string } }} [styles]
 */

const hostFonts = document.createElement('style')
/** @type {string[]} */
let hostVariables = []

/** @param {HostContext} changes */
export function followHost({ theme, locale, displayMode, styles }) {
  const root = document.documentElement
  if (theme) root.dataset.theme = root.style.colorScheme = theme
  if (locale) root.lang = locale
  if (displayMode) root.dataset.displayMode = displayMode
  if (!styles) return
  for (const name of hostVariables) root.style.removeProperty(name)
  hostVariables = Object.keys(styles.variables ?? {}).filter((name) => name.startsWith('--'))
  for (const name of hostVariables) root.style.setProperty(name, styles.variables?.[name] ?? null)
  hostFonts.textContent = styles.css?.fonts ?? ''
  // First, so that the app's own rules win.
  document.head.prepend(hostFonts)
}

/** @param {(size: { width: number, height: number }) => void} report */
export function watchSize(report) {
  const root = document.documentElement
  let last = { width: -1, height: -1 }
  function measure() {
    // A document that fills its frame would otherwise never be seen to shrink.
    const declared = root.style.height
    root.style.height = 'max-content'
    const size = { width: window.innerWidth, height: Math.ceil(root.getBoundingClientRect().height) }
    root.style.height = declared
    if (size.width !== last.width || size.height !== last.height) report((last = size))
  }
  const observer = new ResizeObserver(measure)
  for (const element of [root, document.body, ...document.body.children]) observer.observe(element)
  // A browser may pause observers in a frame that has no height yet.
  measure()
}
