// One reading of the page: what is shown and what is secret at this moment, and how much more may be told.
/** @import { Scrub } from './secrets.js' */
import { looksSecret, secretsOf } from './page-secrets.js'
import { createMuting, createSight, DEEPEST, findBareModal, inherited, isModal, OVERLAY } from './page-sight.js'
import { isSecret, readText } from './page.js'
import { enteredSecrets } from './passwords.js'

// Even at three bytes a character, a result fits in a frame.
const MOST_CHARACTERS = 1_000_000
const LONGEST_TEXT = 100_000

/** @typedef {ReturnType<typeof startReading>} Page */
/** @typedef {(secrets: string[]) => Scrub} ScrubWith Gives a scrub that masks these as well as the state's secrets. */

/**
 * @param {Element} root nothing outside it is read
 * @param {ScrubWith} scrubWith
 */
export function startReading(root, scrubWith) {
  const elements = elementsIn(root)
  const inside = new Set(elements)
  const everywhere = root === document.body ? elements : elementsIn(document.documentElement)
  const sight = createSight()
  const { isMuted, covers } = createMuting(everywhere.filter((element) => element.matches(OVERLAY)), sight)
  const bareModal = findBareModal()

  // A field's own `labels` searches the whole document each time.
  const allLabels = everywhere.filter((element) => element instanceof HTMLLabelElement)
  const labels = Map.groupBy(allLabels, (label) => /** @type {Element | null} */ (label.control))
  /** @type {(element: Element) => Element[]} */
  const labelsOf = (element) => labels.get(element) ?? []
  const conceals = inherited(false, (element, above) => above || isSecret(element) || looksSecret(element, labelsOf(element)))
  const scrub = scrubWith([...enteredSecrets(), ...everywhere.flatMap((element) => secretsOf(element, conceals))])

  /** @type {Set<string>} */
  const leftOut = new Set()
  let room = MOST_CHARACTERS

  /** @param {Element} element */
  const sees = (element) => inside.has(element) && sight(element).seen === true
  /** @param {Element} element */
  const shows = (element) => sees(element) && !isMuted(element)

  return {
    elements,
    labelsOf,
    conceals,
    covers,
    bareModal,
    scrub,
    sees,
    shows,

    /** @param {Element} element */
    isModal: (element) => element === bareModal || isModal(element),

    /** Whether anything inside the element may be shown. @param {Element} element */
    enters(element) {
      if (sight(element).depth > DEEPEST) leftOut.add(`Elements nested over ${DEEPEST} deep are left out.`)
      return sight(element).rendered
    },

    /** @param {Element} element */
    text: (element) => readText(element, scrub, shows, conceals),

    /** Ask only when there is more to tell, as a no is reported. */
    hasRoom() {
      if (room <= 0) leftOut.add(`The rest of the page is left out, after ${MOST_CHARACTERS} characters.`)
      return room > 0
    },

    /**
     * Counts a part of the result against the limit, and shortens its longest texts.
     * @template T
     * @param {T} part
     * @returns {T}
     */
    tell(part) {
      const json = JSON.stringify(part, (_, value) => {
        if (typeof value !== 'string' || value.length <= LONGEST_TEXT) return value
        leftOut.add(`A text that ends in … is cut, at ${LONGEST_TEXT} characters.`)
        return `${value.slice(0, LONGEST_TEXT).toWellFormed()}…`
      })
      room -= json.length + 1
      return JSON.parse(json)
    },

    leftOut: () => (leftOut.size > 0 ? { leftOut: [...leftOut].join(' ') } : null),
  }
}

/**
 * The root and every element in it, shown or not, with those in open shadow roots.
 * @param {Element} root
 */
function elementsIn(root) {
  const elements = [root, ...root.querySelectorAll('*')]
  for (const { shadowRoot } of elements) for (const element of shadowRoot?.querySelectorAll('*') ?? []) elements.push(element)
  return elements
}
