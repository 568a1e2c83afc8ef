// The parts of the WebMCP draft that lapgate uses. TypeScript's DOM library does not have them yet.

/** @typedef {Record<string, unknown>} Input */
/** @typedef {(input: Input, options: { signal: AbortSignal }) => unknown} Execute */

/**
 * A tool as `getTools` lists it.
 * @typedef {object} Tool
 * @property {string} name
 * @property {string} description
 * @property {string} [title]
 * @property {Record<string, unknown>} [inputSchema]
 * @property {{ readOnlyHint?: boolean }} [annotations]
 * @property {string} [origin]
 * @property {Window} [window]
 */

/** @typedef {Tool & { execute: Execute }} ToolDefinition */

/**
 * @typedef {object} ModelContextMethods
 * @property {(tool: ToolDefinition, options?: { signal?: AbortSignal }) => Promise<void>} registerTool
 * @property {() => Promise<Tool[]>} getTools
 * @property {(tool: Tool, input?: Input, options?: { signal?: AbortSignal }) => Promise<string | null>} executeTool
 */

/** @typedef {EventTarget & ModelContextMethods} ModelContext */
/** @typedef {SubmitEvent & { agentInvoked?: boolean, respondWith?: (answer: unknown) => void }} AgentSubmitEvent */

/**
 * A form's control. A select or a textarea is read through the same names, and lacks some.
 * @typedef {HTMLInputElement & { options?: HTMLOptionsCollection }} Control
 */

export {}
