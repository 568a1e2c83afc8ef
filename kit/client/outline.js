/** @import { ScrubWith } from './page-reading.js' */
import { outlineOf } from './outline-walk.js'
import { startReading } from './page-reading.js'
import { inherited, isDialog, parentOf } from './page-sight.js'
import { isShown } from './page.js'

/**
 * Outlines the parts of the page tagged `data-agent`, or the whole root if there are none.
 * @param {Element | null} root
 * @param {ScrubWith} scrubWith
 */
export function describeVisibleContent(root, scrubWith) {
  if (!root) return { url: null, outline: [], source: 'data-agent' }
  const page = startReading(root, scrubWith)
  /** @param {Element} element */
  const isReadable = (element) => element !== root && page.enters(element) && !page.conceals(parentOf(element) ?? root)
  // A tag that is only out of reach for now must not open the whole page.
  const tagged = new Set(page.elements.filter((element) => element.hasAttribute('data-agent') && isReadable(element) && isShown(element)))
  const isWanted = tagged.size > 0 ? inherited(false, (element, above) => above || tagged.has(element)) : undefined

  const onTop = page.elements
    .filter((element) => isDialog(element) || element === page.bareModal || element.matches(':popover-open, [role=tooltip]') || page.covers.has(element))
    .filter((element) => isReadable(element) && page.shows(element))
  /** @param {Element} element */
  const height = (element) => (page.isModal(element) || page.covers.has(element) ? 1 + Number(element.matches(':focus-within')) : 0)
  const starts = [...onTop.reverse().sort((a, b) => height(b) - height(a)), root]
  const skipped = new Set(starts)
  const outline = starts.flatMap((start) => outlineOf(page, start, { skipped, isWanted }))
  const leftOut = page.leftOut()
  return { url: page.scrub(location.href), outline, source: leftOut ? 'truncated' : isWanted ? 'data-agent' : 'fallback', ...leftOut }
}
