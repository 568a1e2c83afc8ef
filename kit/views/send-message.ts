import { defineMcpApp } from '../mcp-app/index.js'
import { IGNORE_DATA, bundled, styles } from './-assets.ts'

// It has no control of any kind: approval happens only in the app's own tab.
export default defineMcpApp({
  title: 'An action in the app',
  prefersBorder: true,
  styles,
  runtime: bundled('send-message.js'),
  apply: IGNORE_DATA,
  shell: `<main>
<header>
  <div><h1 id="action">An action</h1><p id="payload" class="muted code"></p></div>
  <span id="status" class="badge" role="status">Sending…</span>
</header>
<p id="notice" class="notice" role="status"></p>
<p id="result-line" class="fact" hidden><span class="muted">Result</span> <span id="result" class="code"></span></p>
<p id="destination-line" class="fact" hidden><span class="muted">Went to</span> <span id="destination" class="code"></span></p>
<ul id="changes" class="scroll rows" tabindex="0" aria-label="Changes"></ul>
</main>`,
  sample: {
    input: { msg: { type: 'moveTask', id: 't1', column: 'done' } },
    result: {
      status: 'dispatched',
      outcome: 'succeeded',
      stateDiff: [{ op: 'replace', path: '/tasks/0/column', value: 'done' }],
    },
  },
})
