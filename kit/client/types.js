// The package's public types. This module holds no code.

/** @typedef {{ type: string, [field: string]: unknown }} Message */

/**
 * @template State, Msg
 * @typedef {object} Store
 * @property {() => State} getState
 * @property {(message: Msg) => unknown} dispatch
 * @property {(listener: () => void) => () => void} subscribe Calls the listener after each change.
 * @property {() => void} [flush] Applies batched changes now.
 */

/**
 * @typedef {string
 *   | { enum: ReadonlyArray<string | number | boolean> }
 *   | { kind: 'object', shape: Shape }
 *   | { kind: 'array', element: FieldType }
 *   | { kind: 'nullable', of: FieldType }
 *   | { kind: 'discriminated-union', discriminant: string, variants: { [name: string]: Shape } }} FieldType
 */
/** @typedef {{ type: FieldType, optional?: boolean, priority?: 'should', hint?: string, validates?: string }} Field */
/** @typedef {{ [name: string]: FieldType | Field }} Shape */

/**
 * @typedef {object} Annotation
 * @property {string | null} intent
 * @property {string | null} warning
 * @property {readonly string[]} examples
 * @property {readonly string[]} emits
 * @property {string | null} routeGate
 * @property {string | null} routeGateReason
 * @property {boolean} requiresConfirm
 * @property {boolean} alwaysAffordable
 * @property {'shared' | 'human-only' | 'agent-only'} dispatchMode
 */

/** @typedef {ReadonlyMap<string, (value: any) => unknown>} Predicates Functions, by their source text. */

/**
 * What `lapgate-kit annotations` writes. One written by hand may leave any part out.
 * @typedef {object} Schema
 * @property {{ discriminant?: string, variants: Record<string, Shape> } | null} [msgSchema]
 * @property {object | null} [stateSchema]
 * @property {Record<string, Partial<Annotation>> | null} [annotations]
 * @property {string} [schemaHash]
 * @property {Record<string, Shape>} [exactVariants] What is validated where `msgSchema` can only say `unknown`.
 * @property {{ routeGates?: Predicates, validates?: Predicates }} [predicates]
 */

/**
 * Carries a value that JSON cannot, as `{"__codec": name, "wire": encode(value)}`.
 * @typedef {object} Codec
 * @property {string} name
 * @property {(value: unknown) => boolean} matches
 * @property {(value: any) => unknown} encode
 * @property {(wire: any) => unknown} decode Throws on bad input, which refuses the message.
 */

/** @typedef {{ purpose: string, overview?: string, cautions?: string[], examples?: string[] }} AgentDocs */
/** @typedef {{ summary: string, hints?: string[], cautions?: string[] }} AgentContext */
/** @typedef {Pick<Storage, 'getItem' | 'setItem' | 'removeItem'>} SessionStore */

/**
 * @template State, Msg
 * @template [Inputs=Record<string, any>]
 * @typedef {object} Options
 * @property {string} name The app's name, as the assistant sees it.
 * @property {{ [Name in keyof Inputs]: import('./action-types.js').Action<Inputs[Name]> }} [actions]
 * @property {() => State} [state] What the assistant may read, for an app with no `store`.
 * @property {Store<State, Msg>} [store]
 * @property {Schema} [schema] Without it, `actions` or `webmcp`, the assistant may dispatch any message.
 * @property {(message: Msg, state: State) => string | undefined | void} [describe] What a message will do, for the person.
 * @property {boolean | { safe: string[] }} [webmcp] Offers the page's WebMCP tools. Those named safe need no approval.
 * @property {boolean} [fullUrl] Tells the assistant the query and fragment of the page's address too.
 * @property {string} [version]
 * @property {string} [baseUrl] Where the gateway's `/agent` routes are. Default: `/agent`.
 * @property {(state: State, message: Msg) => State} [reducer] A pure reducer, for dry runs.
 * @property {(message: Msg) => { state: State, effects: unknown[] } | null} [dryRun] Instead of `reducer`.
 * @property {(state: State) => unknown} [redactState] Returns a copy without what the assistant must not see.
 * @property {(state: State) => unknown} [trimState] Returns a copy without what it need not read. Sees redacted state.
 * @property {Record<string, boolean>} [secretKeys] Keys that do, or do not, hold a secret, whatever their names suggest.
 * @property {AgentDocs} [agentDocs]
 * @property {(state: State) => Msg[]} [agentAffordances] Ready-made messages to offer. Sees redacted state.
 * @property {(state: State) => AgentContext} [agentContext] What the person is doing. Sees redacted state.
 * @property {() => Iterable<string>} [boundVariants] The message types that the screen offers now.
 * @property {Element | null} [root] What the DOM tools may read. Default: the body. `null`: nothing.
 * @property {Codec[]} [codecs]
 * @property {'lenient' | 'strict'} [dispatchPolicy] `strict` refuses fields that the schema lacks.
 * @property {boolean} [enforceRouteGates] Default: true. If false, a closed gate only marks the listing.
 * @property {number} [confirmTimeoutMs] How long a card waits for a decision. Default: ten minutes.
 * @property {SessionStore | null} [storage] Default: `sessionStorage`. `null`: a reload ends the session.
 * @property {(url: string, init: RequestInit) => Promise<Response>} [fetch] For calls that carry the user's identity.
 */

/** @typedef {Options<any, any, any>} AnyOptions */

/** @typedef {{ op: 'add' | 'remove' | 'replace' | 'move', path: string, from?: string, value?: unknown }} Patch */

/** @typedef {'denied' | 'expired' | 'page-left' | 'stale' | 'revoked'} Cause Why a card ended, and ran nothing. */

/**
 * @typedef {object} Assistant
 * @property {string} name Possibly empty. Show it as text.
 * @property {boolean} claimed The name is only the assistant's own word, and must be shown as that.
 * @property {string} [grant] The id of its grant. With none, it holds a pasted token.
 */

/**
 * An assistant that the person has allowed.
 * @typedef {object} Grant
 * @property {string} id
 * @property {string} name As for an `Assistant`, and so is `claimed`.
 * @property {boolean} claimed
 * @property {string} host Where the assistant lives. Possibly empty.
 * @property {'app:read' | 'app:read app:act'} scope
 * @property {number} createdAt
 */

/**
 * @typedef {object} SignIn
 * @property {string} url What the person adds to their assistant.
 * @property {boolean} required Pasted tokens do not work.
 * @property {string} [loginUrl] The app's login page, with `{returnTo}` still to fill in.
 * @property {boolean} revocable False if the grants are another issuer's.
 * @property {boolean} user Someone is signed in to the app.
 */

/**
 * @typedef {object} Card
 * @property {string} id
 * @property {string} variant
 * @property {Record<string, unknown>} payload
 * @property {string} intent
 * @property {string} [summary] The app's words for what will happen. They may quote users: show them as text.
 * @property {true} [stale] The app has changed since, so approving it runs nothing.
 * @property {string | null} warning
 * @property {string | null} reason The assistant's own words: show them as text.
 * @property {Assistant} [by] Who asks, if the gateway says.
 * @property {number} proposedAt
 */

/**
 * @typedef {object} LogEntry
 * @property {string} id
 * @property {number} at
 * @property {'read' | 'dispatched' | 'proposed' | 'confirmed' | 'rejected' | 'blocked' | 'error' | 'narrate'} kind
 * @property {string} intent
 * @property {string} [variant]
 * @property {string} [detail]
 * @property {string} [summary] As on a card.
 * @property {'succeeded' | 'failed' | 'running'} [outcome]
 * @property {{ message: string }} [error]
 * @property {Cause} [cause] Why a card ended; on a failed action, `page-left` says that it was cut short.
 * @property {string} [actionId] Of an action that went on for a while. Its last entry replaces its first.
 * @property {string} [navigatedTo]
 * @property {Patch[]} [stateDiff]
 */

/** @typedef {'idle' | 'connecting' | 'waiting' | 'active' | 'reconnecting' | 'ended' | 'error'} Status */
/** @typedef {{ code: string, detail: string }} Problem */

/**
 * @typedef {object} Snapshot
 * @property {Status} status
 * @property {Problem | null} problem Why the status is `ended` or `error`, or `identity-lapsed` while `reconnecting`.
 * @property {string | null} snippet What the person pastes into their assistant. It holds the token. `null` after `offer`.
 * @property {boolean} assistantLeft The status is `waiting` because an assistant has disconnected.
 * @property {readonly Card[]} cards Waiting for a decision, oldest first.
 * @property {readonly LogEntry[]} activity Oldest first.
 * @property {Assistant | null} assistant The one that called last, until it leaves.
 * @property {SignIn | null} signIn `null` where sign-in is off, and until the grants have been fetched.
 * @property {readonly Grant[]} grants Oldest first.
 * @property {boolean | null} offersByDefault New tabs connect by themselves. `null` if that cannot be chosen.
 */

/** @typedef {{ token: string, tid: string, lapUrl: string, wsUrl: string, expiresAt: number, socketProtocol?: string }} Pairing */
/** @typedef {{ tid: string, label: string, status: string, createdAt: number, lastSeenAt: number }} Session */

/**
 * @typedef {object} AgentClient
 * @property {() => Snapshot} getSnapshot The same object until something changes.
 * @property {(listener: () => void) => () => void} subscribe
 * @property {import('./action-types.js').AddAction} addAction Offers a function, until the one that it returns is called.
 * @property {() => Promise<void>} connect Starts a pairing. A failure shows in the snapshot.
 * @property {() => Promise<void>} offer The same for the person's signed-in assistants, with no snippet.
 * @property {(isDefault: boolean) => void} offerByDefault Whether new tabs in this browser do that by themselves.
 * @property {() => Promise<void>} refreshGrants Fetches `signIn` and `grants`, now and whenever the person returns to the tab.
 * @property {(grantId: string) => Promise<void>} revokeGrant Rejects if the gateway did not confirm it.
 * @property {() => Promise<void>} disconnect Ends the pairing and revokes its token. After `revoke-failed`, tries again.
 * @property {(cardId: string) => Promise<void>} approve
 * @property {(cardId: string) => void} deny
 * @property {(actionId: string) => void} cancel Aborts the `signal` of a running action.
 * @property {() => Promise<Session[]>} sessions The signed-in person's pairings, from any tab.
 * @property {(tids: string[]) => Promise<Session[]>} resumable Those of `tids` that wait for a tab.
 * @property {(tid: string) => Promise<void>} resume Takes over a waiting pairing, under a new token.
 * @property {(tid: string) => Promise<void>} revoke Ends any of the person's pairings.
 * @property {() => void} stop Detaches for good. The pairing stays stored for the next client.
 */

export {}
