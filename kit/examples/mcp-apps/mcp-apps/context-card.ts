// A read-only card for `describe_context`. Lit renders it at build time; none of Lit is in the document.
import { defineMcpApp } from 'lapgate/mcp-app'
import { LitElement, css, html } from 'lit'

class ContextCard extends LitElement {
  static styles = css`
    :host { display: block; padding: 16px; font: 14px/1.5 var(--font-sans, system-ui, sans-serif); }
    h1 { margin: 0; font-size: 12px; color: var(--color-text-secondary, light-dark(#59616e, #a3abb8)); }
    p { margin: 4px 0 0; font-size: 18px; }
    ul { margin: 8px 0 0; padding-left: 20px; }
    ul:empty { display: none; }
  `

  render() {
    return html`<h1>In the app now</h1><p>Looking…</p><ul></ul>`
  }
}
customElements.define('context-card', ContextCard)

export default defineMcpApp({
  shell: html`<context-card></context-card>`,
  styles: 'body { margin: 0 }',
  prefersBorder: true,
  apply: `({ shadowRoot }, { context }) => {
    // A budget leaves the start of a long text, and a mark at the end of a long list.
    const words = (text) => (text?.__cut ? (text.text ?? '') + '…' : text)
    const item = (hint) => Object.assign(document.createElement('li'), { textContent: words(hint) })
    shadowRoot.querySelector('p').textContent = words(context.summary) || 'This app gives no summary.'
    shadowRoot.querySelector('ul').replaceChildren(...(context.hints ?? []).map(item))
  }`,
  sample: { result: { context: { summary: 'The board has 5 tasks.', hints: ['Two are due today.'] } } },
})
