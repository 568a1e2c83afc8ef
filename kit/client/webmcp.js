/** @import { AddAction } from './action-types.js' */

/**
 * @param {AddAction} _addAction
 * @param {true | { safe?: string[] }} _option
 * @returns {(() => void) & { ready: Promise<unknown> }}
 */
export function offerWebMcp(_addAction, _option) {
  throw new TypeError('lapgate: this build has no WebMCP support.')
}
