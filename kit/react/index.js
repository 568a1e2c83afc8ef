/** @import { AgentClient, Labels, Options } from '../client/index.js' */
import { createElement, useEffect, useLayoutEffect, useRef, useState } from 'react'
import { flushSync } from 'react-dom'
import { attachAgent } from '../client/index.js'

/**
 * Attaches an assistant to the pair that `useReducer` returns, for as long as the component is mounted.
 * The options are read once, on mount.
 * @template State, Msg
 * @param {State} state
 * @param {(message: Msg) => void} dispatch
 * @param {Omit<Options<State, Msg>, 'store'> & { labels?: Partial<Labels> }} options
 * @returns {AgentClient | null} `null` until the component has mounted
 */
export function useAgent(state, dispatch, options) {
  const latest = useRef({ state, dispatch, options })
  const [listeners] = useState(() => /** @type {Set<() => void>} */ (new Set()))
  const [client, setClient] = useState(/** @type {AgentClient | null} */ (null))

  useLayoutEffect(() => {
    const changed = !Object.is(latest.current.state, state)
    latest.current = { state, dispatch, options }
    if (changed) for (const listener of [...listeners]) listener()
  })

  useEffect(() => {
    const attached = attachAgent({
      ...latest.current.options,
      store: {
        getState: () => latest.current.state,
        // React would otherwise render later, and the assistant be told that nothing changed.
        dispatch: (message) => flushSync(() => latest.current.dispatch(message)),
        subscribe(listener) {
          listeners.add(listener)
          return () => listeners.delete(listener)
        },
      },
    })
    setClient(attached)
    return attached.stop
  }, [listeners])

  return client
}

// Components, so that TypeScript needs no declarations for the custom elements.

/** @typedef {{ className?: string }} Props */

/** @type {(props: Props) => import('react').ReactElement} */
export const ConnectPanel = ({ className }) => createElement('lapgate-connect', { class: className })

/** @type {(props: Props & { floating?: boolean }) => import('react').ReactElement} */
export const ConfirmCards = ({ className, floating }) =>
  createElement('lapgate-confirm', { class: className, floating: floating ? '' : undefined })

/** @type {(props: Props) => import('react').ReactElement} */
export const ActivityFeed = ({ className }) => createElement('lapgate-activity', { class: className })
