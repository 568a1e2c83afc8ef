// A list for `describe_recent_actions`, with a button that calls the tool again. The result's `entries`
// become a property of the shell element, whose setter shows them.
import { defineMcpApp } from 'lapgate/mcp-app'

export default defineMcpApp({
  shell: `<recent-actions>
    <h1>What the assistant did</h1>
    <ol></ol>
    <button type="button">Show more</button> <output></output>
  </recent-actions>`,
  styles: `
    body { margin: 16px; font: 14px/1.6 var(--font-sans, system-ui, sans-serif); }
    h1 { margin: 0; font-size: 16px; }
    button { font: inherit; }
  `,
  prefersBorder: true,
  runtime: `
    customElements.define('recent-actions', class extends HTMLElement {
      connectedCallback() {
        this.querySelector('button').onclick = () => this.showMore()
      }

      set entries(entries) {
        const item = ({ intent, kind }) => Object.assign(document.createElement('li'), { textContent: intent ?? kind })
        this.querySelector('ol').replaceChildren(...entries.map(item))
      }

      async showMore() {
        const output = this.querySelector('output')
        // toolInput has the first call's arguments, its session_handle among them.
        const args = { ...this.toolInput, n: this.querySelectorAll('li').length + 10 }
        try {
          const result = await litroMcp.callTool('describe_recent_actions', args)
          output.textContent = result.isError ? result.content[0].text : ''
          litroMcp.showResult(result)
        } catch (error) {
          output.textContent = error.message
        }
      }
    })
  `,
  sample: { input: { n: 2 }, result: { entries: [{ intent: 'Move a task' }, { intent: 'Add a task' }] } },
})
