// Stands in /agent/auto.js for validator.js and page-tools.js, which only an assistant's call needs.

/** @param {string} file */
const load = (file) =>
  import(new URL(`client/${file}`, import.meta.url).href).catch((cause) => {
    throw new Error(`The page could not load ${file} from the gateway, so nothing was done. Try again, or ask the person to reload the page.`, { cause })
  })

export class Validator {
  #settings
  /** @type {{ validate: (value: unknown) => unknown } | undefined} */
  #loaded

  /** @param {unknown[]} settings */
  constructor(...settings) {
    this.#settings = settings
  }

  /** @param {unknown} value */
  async validate(value) {
    return (this.#loaded ??= new (await load('validator.js')).Validator(...this.#settings))?.validate(value)
  }
}

/** @type {(name: string) => (...args: unknown[]) => Promise<object>} */
const pageTool = (name) => async (...args) => (await load('page-tools.js'))[name](...args)

export const describeVisibleContent = pageTool('describeVisibleContent')
export const queryDom = pageTool('queryDom')
