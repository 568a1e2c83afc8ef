import { attachAgent } from '/agent/client.js'
import { reducer } from './board.js'
import { describe } from './describe.js'
import { publishLaunch } from './launch.js'
import schema from './schema.js'
import { store } from './store.js'
import { mountBoard } from './view.js'

mountBoard()

attachAgent({
  name: 'Launch board',
  store,
  schema,
  reducer,
  describe,
  actions: {
    publishLaunch: {
      description: 'Publish the launch',
      run: (_input, { signal }) => publishLaunch(signal),
    },
  },
  agentDocs: {
    purpose: "A task board for a product launch, with the columns 'todo', 'doing' and 'done'.",
    cautions: [
      "Deleting needs the person's approval: give a reason.",
      'Publishing takes two seconds, and fails while a high-priority task is not done.',
      'Only the person can reset the board.',
    ],
  },
  agentContext: ({ tasks }) => ({
    summary: `The board has ${tasks.length} tasks, ${tasks.filter(({ column }) => column === 'done').length} of them done.`,
  }),
})
