// Which elements a person can see. Each answer builds on the parent's, so a whole page takes one pass.
import { hostOf, isRendered } from './page.js'

export const DEEPEST = 1000
export const DIALOG = 'dialog, [role=dialog], [role=alertdialog]'
export const OVERLAY = `${DIALOG}, [role=menu], [role=listbox]`
const FAR_OFF = -999
/** Of the window, less a scrollbar. */
const NEARLY_ALL = 0.9
const MOST_CONTROLS_AROUND_A_DIALOG = 3
/** Libraries draw these, and lay the real one over the drawing, transparent or out of the way. */
const REDRAWN = 'select, input:is([type=checkbox], [type=radio], [type=range], [type=file], [type=color])'
const LIVE = '[aria-live], [role=alert], [role=status]'

/** What a box of no size cuts off. Each level includes those before it. */
const CLIPS = { nothing: 0, flow: 1, absolute: 2, fixed: 3 }

/**
 * @typedef {object} Sight
 * @property {number} depth
 * @property {boolean} rendered If it is not, nothing inside is seen.
 * @property {boolean} [seen] If it is not, something inside may still be.
 * @property {boolean} [veiled] It and what it holds are transparent or off the screen.
 * @property {number} [clips]
 */

/** @type {(element: Element) => Element | undefined} */
export const parentOf = (element) => element.assignedSlot ?? element.parentElement ?? hostOf(element)

/**
 * Makes a function whose value for an element follows from its value for the parent, and is worked out once.
 * @template T
 * @param {T} top the value above the document's root
 * @param {(element: Element, above: T) => T} derive
 * @returns {(element: Element) => T}
 */
export function inherited(top, derive) {
  /** @type {Map<Element | undefined, T>} */
  const known = new Map([[undefined, top]])
  return (element) => {
    const chain = []
    let /** @type {Element | undefined} */ next = element
    for (; next && !known.has(next); next = parentOf(next)) chain.push(next)
    let value = /** @type {T} */ (known.get(next))
    for (const link of chain.reverse()) known.set(link, (value = derive(link, value)))
    return value
  }
}

export const createSight = () => inherited(/** @type {Sight} */ ({ depth: 0, rendered: true }), sightOf)

/** @type {(element: Element, above: Sight) => Sight} */
function sightOf(element, above) {
  const depth = above.depth + 1
  if (!above.rendered || depth > DEEPEST || !isRendered(element)) return { depth, rendered: false }
  const style = getComputedStyle(element)
  const { position } = style
  const isOnTop = element.matches(':modal, :popover-open')
  const mayHide = !element.matches(`${REDRAWN}, html, body`) && style.display !== 'contents'
  // A tab in the background draws no frames, so what is fading in there stays at its start.
  const isSettled = () => !element.getAnimations().some(({ playState }) => playState === 'running')

  const veiled = (above.veiled && !isOnTop) || (mayHide && isVeiled(element, style) && isSettled())
  const reach = position === 'fixed' ? CLIPS.fixed : position === 'absolute' ? CLIPS.absolute : CLIPS.flow
  const isCutOff = !isOnTop && (above.clips ?? CLIPS.nothing) >= reach
  const isClipped = isCutOff || (mayHide && isCollapsed(element, style) && isSettled())
  const holds = style.transform !== 'none' ? CLIPS.fixed : position !== 'static' ? CLIPS.absolute : CLIPS.flow
  const clips = isClipped ? Math.max(holds, isCutOff ? Number(above.clips) : 0) : CLIPS.nothing
  return { depth, rendered: true, veiled, clips, seen: !veiled && !isClipped && style.visibility === 'visible' }
}

/** @type {(element: Element, style: CSSStyleDeclaration) => boolean} */
const isCollapsed = (element, { overflowX, overflowY, display }) =>
  display !== 'inline' &&
  ((overflowY !== 'visible' && element.clientHeight === 0) || (overflowX !== 'visible' && element.clientWidth === 0))

/** @type {(element: Element, style: CSSStyleDeclaration) => boolean} */
function isVeiled(element, style) {
  if (style.opacity === '0' || style.scale === '0' || /^matrix\((0, 0|[^,]+, 0, 0, 0),/.test(style.transform)) return true
  if (style.position === 'absolute') {
    // In a control, such words say what its icon shows.
    return [style.left, style.top].some((offset) => parseFloat(offset) <= FAR_OFF) && !element.closest('a, button, label')
  }
  if (style.position !== 'fixed') return false
  const { left, top, right, bottom, width, height } = element.getBoundingClientRect()
  return width > 0 && height > 0 && (right <= 0 || bottom <= 0 || left >= innerWidth || top >= innerHeight)
}

/**
 * Some apps call one part of a panel a dialog. It lies in the flow among the panel's other controls, and on top of nothing.
 * @param {Element} element
 */
export function isDialog(element) {
  if (!element.matches(DIALOG)) return false
  const panel = /** @type {HTMLElement} */ (element).offsetParent
  if (!panel || panel === document.body || /absolute|fixed/.test(getComputedStyle(element).position)) return true
  const [all, own] = [panel, element].map((part) => part.querySelectorAll('button, input').length)
  return all - own <= MOST_CONTROLS_AROUND_A_DIALOG
}

/** @param {Element} element */
export const isModal = (element) => element.matches(':modal, [aria-modal=true]') && isDialog(element)

/** A modal with no role is known by the translucent sheet that it lays over the window. That is itself or its first child. */
export function findBareModal() {
  const sheet = document.elementFromPoint(0, innerHeight / 2)
  if (!sheet) return undefined
  const { backgroundColor, opacity } = getComputedStyle(sheet)
  const alpha = Number(/(?:^rgba.*,|\/) ([\d.]+)\)$/.exec(backgroundColor)?.[1] ?? 1) * Number(opacity)
  const { width, height } = sheet.getBoundingClientRect()
  if (alpha === 0 || alpha === 1 || width < innerWidth * NEARLY_ALL || height < innerHeight * NEARLY_ALL) return undefined
  const modal = sheet.textContent.trim() || sheet.previousElementSibling ? sheet : (sheet.parentElement ?? sheet)
  const isBare = !modal.closest(`${DIALOG}, [popover]`) && !modal.querySelector(OVERLAY)
  return isBare && modal.textContent.trim() && getComputedStyle(modal).position === 'fixed' ? modal : undefined
}

/** @param {Element} element */
const mutes = (element) => element.matches('[aria-hidden=true i], [inert]')

/**
 * Tells what the app has put out of reach, with `aria-hidden` or `inert`. Libraries do that to the whole page
 * behind a dialog or a menu, and the person still sees that page, so it does not count.
 * @param {Element[]} overlays
 * @param {(element: Element) => Sight} sight
 */
export function createMuting(overlays, sight) {
  /** @param {Set<Element>} spared */
  const mutingBut = (spared) =>
    inherited(false, (element, above) => (above && !element.matches(':modal')) || (mutes(element) && !spared.has(element)))
  const isMuted = mutingBut(new Set())

  /** @type {Map<Element, Element>} Each overlay's floating ancestors, and the overlay. */
  const carriers = new Map()
  for (const overlay of overlays.filter((element) => sight(element).seen && !isMuted(element))) {
    let floats = false
    for (let /** @type {Element | undefined} */ part = overlay; part && !carriers.has(part); part = parentOf(part)) {
      floats ||= getComputedStyle(part).position === 'fixed'
      if (floats) carriers.set(part, overlay)
    }
  }

  const behind = new Set()
  /** The overlays that have put all else out of reach. */
  const covers = new Set()
  for (const [parent, overlay] of new Map(Array.from(carriers, ([part, overlay]) => [part.parentNode, overlay]))) {
    const rest = [...(parent?.childNodes ?? [])]
      .filter((other) => other instanceof Element)
      .filter((other) => !carriers.has(other) && sight(other).seen && !other.matches(LIVE))
    const written = rest.filter((other) => other.shadowRoot || other.textContent.trim())
    if (written.length === 0 || !written.every(mutes)) continue
    for (const other of written) behind.add(other)
    covers.add(overlay)
  }
  return { isMuted: mutingBut(behind), covers }
}
