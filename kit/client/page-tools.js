// /agent/auto.js loads this file on first use, perhaps from a newer gateway, so these functions must keep their parameters.
export { describeVisibleContent } from './outline.js'
export { queryDom } from './query-dom.js'
