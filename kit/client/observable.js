/**
 * An immutable value and its listeners, in the shape that React's `useSyncExternalStore` takes.
 * @template {object} T
 * @param {T} value
 */
export function createObservable(value) {
  /** @type {Set<() => void>} */
  const listeners = new Set()
  return {
    get: () => value,

    /** @param {() => void} listener */
    subscribe(listener) {
      listeners.add(listener)
      return () => void listeners.delete(listener)
    },

    /** @param {Partial<T>} changes */
    update(changes) {
      value = { ...value, ...changes }
      for (const listener of [...listeners]) {
        try {
          listener()
        } catch (error) {
          // A faulty view must not stop an approval or a revocation halfway.
          console.error('lapgate: a subscriber threw', error)
        }
      }
    },
  }
}
