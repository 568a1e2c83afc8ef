/** @import { Action, AgentClient, Labels, Options } from '../client/index.js' */
import { createElement, useEffect, useLayoutEffect, useRef, useState, useSyncExternalStore } from 'react'
import { flushSync } from 'react-dom'
import { attached } from '../client/attached.js'
import { attachAgent } from '../client/index.js'
import { mapValues } from '../client/values.js'

/**
 * @template State, Msg, Inputs
 * @typedef {Omit<Options<State, Msg, Inputs>, 'store'> & { labels?: Partial<Labels> }} HookOptions
 */

/**
 * @template T
 * @param {T} value
 */
function useLatest(value) {
  const latest = useRef(value)
  useLayoutEffect(() => void (latest.current = value))
  return latest
}

/**
 * A definition whose functions are always those of the last render, and so see its props and state.
 * @param {() => Action} latest
 * @returns {Action}
 */
function following(latest) {
  const first = latest()
  /** @type {(key: 'run' | 'confirm') => any} */
  const follow = (key) =>
    typeof first?.[key] === 'function' ? (/** @type {any[]} */ ...args) => Object(latest())[key](...args) : first?.[key]
  return { ...first, run: follow('run'), confirm: follow('confirm') }
}

/**
 * Attaches an assistant for as long as the component is mounted: to the pair that `useReducer` returns, or with
 * options alone. They are read on mount, except that `state`, `describe` and the actions' functions follow each render.
 * @template State
 * @template const Msg
 * @template const Inputs
 * @param {[options: HookOptions<State, Msg, Inputs>]
 *   | [state: State, dispatch: (message: Msg) => void, options: HookOptions<State, Msg, Inputs>]} args
 * @returns {AgentClient | null} `null` until the component has mounted
 */
export function useAgent(...args) {
  const [state, dispatch, options] = args.length === 1 ? [undefined, undefined, args[0]] : args
  const latest = useLatest({ state, dispatch, options: /** @type {HookOptions<any, any, any>} */ (options) })
  const [listeners] = useState(() => /** @type {Set<() => void>} */ (new Set()))
  const [client, setClient] = useState(/** @type {AgentClient | null} */ (null))

  useLayoutEffect(() => {
    for (const listener of [...listeners]) listener()
  }, [state, listeners])

  useEffect(() => {
    const { dispatch, options } = latest.current
    const store = {
      getState: () => latest.current.state,
      /** @param {Msg} message */
      dispatch(message) {
        // A reducer that throws inside React takes the whole app down, so it is tried out here first.
        latest.current.options.reducer?.(latest.current.state, message)
        // React would otherwise render later, and the assistant be told that nothing changed.
        return flushSync(() => latest.current.dispatch?.(message))
      },
      /** @param {() => void} listener */
      subscribe(listener) {
        listeners.add(listener)
        return () => listeners.delete(listener)
      },
    }
    const started = attachAgent({
      ...options,
      ...(dispatch && { store }),
      ...(options.state && { state: () => latest.current.options.state?.() }),
      ...(options.describe && { describe: (message, state) => latest.current.options.describe?.(message, state) }),
      ...(options.actions && {
        actions: mapValues(options.actions, (first, name) => following(() => latest.current.options.actions?.[name] ?? first)),
      }),
    })
    setClient(started)
    return started.stop
  }, [latest, listeners])

  return client
}

/**
 * Offers a function for as long as the component is mounted, through the page's `useAgent` or `attachAgent`.
 * @template const Schema
 * @param {string} name
 * @param {Action<Schema>} definition Its `input` is read when the name or the description changes.
 */
export function useAction(name, definition) {
  const { client } = useSyncExternalStore(attached.subscribe, attached.get, attached.get)
  const latest = useLatest(/** @type {Action} */ (definition))
  const { description, readOnly, confirm } = definition
  const asks = typeof confirm === 'function' ? 'function' : confirm
  useEffect(() => client?.addAction(name, following(() => latest.current)), [client, latest, name, description, readOnly, asks])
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

/** @type {(props: Props) => import('react').ReactElement} */
export const AgentPanel = ({ className }) => createElement('lapgate-panel', { class: className })
