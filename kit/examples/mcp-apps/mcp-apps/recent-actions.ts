// A list for `describe_recent_actions`, with a button that calls the tool again. The result's `entries`
// become a property of the shell element, whose setter shows them. The bridge shows a failure.
import { defineMcpApp } from 'lapgate/mcp-app'

export default defineMcpApp({
  shell: `<recent-actions>
    <h1>The assistant’s activity</h1>
    <ul></ul>
    <button type="button">Show more</button> <output></output>
  </recent-actions>`,
  styles: `
    body { margin: 16px; font: 14px/1.6 var(--font-sans, system-ui, sans-serif); }
    h1 { margin: 0; font-size: 16px; }
    button { font: inherit; }
  `,
  prefersBorder: true,
  runtime: `
    const KINDS = { read: 'Read', narrate: 'Said', proposed: 'Asked for approval', rejected: 'Not approved', blocked: 'Refused', error: 'Failed' }
    const CAUSES = { denied: 'Denied', expired: 'Expired', 'page-left': 'Page left', stale: 'Out of date' }
    const OUTCOMES = { succeeded: 'Done', failed: 'Failed', running: 'Started' }

    // The log also has what was only asked for, or refused. Only an outcome says that something worked.
    function describe({ kind, outcome, cause, intent, __cut }) {
      // A budget may end the list with a count, and may shorten an entry or its text.
      if (__cut?.items) return 'and ' + (__cut.items - __cut.offset) + ' more'
      const verdict = CAUSES[cause] ?? OUTCOMES[outcome] ?? KINDS[kind] ?? (__cut ? 'Shown in part' : 'Sent')
      return verdict + ': ' + (intent?.__cut ? intent.text + '…' : (intent ?? '…'))
    }

    customElements.define('recent-actions', class extends HTMLElement {
      connectedCallback() {
        this.querySelector('button').onclick = () => this.showMore()
      }

      set entries(entries) {
        const item = (entry) => Object.assign(document.createElement('li'), { textContent: describe(entry) })
        this.querySelector('ul').replaceChildren(...entries.map(item))
      }

      async showMore() {
        const output = this.querySelector('output')
        // toolInput has the first call's arguments, its session_handle among them. forView lifts the model's budget.
        const args = { ...this.toolInput, n: this.querySelectorAll('li').length + 10, forView: true }
        try {
          litroMcp.showResult(await litroMcp.callTool('describe_recent_actions', args))
          output.textContent = ''
        } catch (error) {
          output.textContent = error.message
        }
      }
    })
  `,
  sample: {
    input: { n: 2 },
    result: {
      entries: [
        { kind: 'rejected', cause: 'denied', intent: 'Delete a task' },
        { kind: 'dispatched', outcome: 'succeeded', intent: 'Add a task' },
      ],
    },
  },
})
