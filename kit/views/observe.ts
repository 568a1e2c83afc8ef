import { defineMcpApp } from '../mcp-app/index.js'
import { IGNORE_DATA, bundled, styles } from './-assets.ts'

export default defineMcpApp({
  title: 'The app now',
  prefersBorder: true,
  styles,
  runtime: bundled('observe.js'),
  apply: IGNORE_DATA,
  shell: `<main>
<header>
  <div><h1 id="name">The app</h1><p id="summary" class="muted">Reading the app…</p></div>
  <button id="refresh" type="button" disabled>Refresh</button>
</header>
<p id="notice" class="notice" role="status"></p>
<div id="columns" class="columns">
  <section><h2>State</h2><div id="state" class="scroll tree" tabindex="0" role="group" aria-label="State"></div></section>
  <section><h2>Actions</h2><ul id="actions" class="scroll rows" tabindex="0" aria-label="Actions"></ul></section>
</div>
</main>`,
  sample: {
    result: {
      description: { name: 'Launch board' },
      context: { summary: 'The board has 1 task.' },
      state: { tasks: [{ id: 't1', title: 'Order the cake', column: 'todo' }] },
      actions: [
        { variant: 'addTask', intent: 'Add a task' },
        { variant: 'deleteTask', intent: 'Delete a task', requiresConfirm: true },
      ],
    },
  },
})
