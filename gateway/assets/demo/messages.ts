// Everything that can happen to the board. After a change, write schema.js again:
//   lapgate-kit annotations messages.ts --out schema.js

export type Column = 'todo' | 'doing' | 'done'
export type Priority = 'low' | 'normal' | 'high'
export type Task = { id: string; title: string; column: Column; priority: Priority }
export type State = { tasks: Task[]; published?: boolean }

export type Msg =
  /**
   * @intent("Add a task")
   * @example({"type": "addTask", "title": "Order the cake", "priority": "high"})
   */
  | {
      type: 'addTask'
      /** @validates("v.trim().length > 0 && v.length <= 120") */
      title: string
      column?: Column
      priority?: Priority
    }
  /** @intent("Move a task") */
  | { type: 'moveTask'; id: string; column: Column }
  /** @intent("Change a task's priority") */
  | { type: 'setPriority'; id: string; priority: Priority }
  /** @intent("Rename a task") @agentOnly */
  | {
      type: 'renameTask'
      id: string
      /** @validates("v.trim().length > 0 && v.length <= 120") */
      title: string
    }
  /** @intent("Delete a task") @requiresConfirm @warning("This cannot be undone.") */
  | { type: 'deleteTask'; id: string }
  /**
   * @intent("Clear the Done column")
   * @requiresConfirm
   * @warning("This deletes every finished task.")
   * @routeGated("state.tasks.some((task) => task.column === 'done')", "no task is done yet")
   */
  | { type: 'clearDone' }
  /** @intent("Record that the launch is out") @humanOnly */
  | { type: 'markPublished' }
  /** @intent("Reset the board") @humanOnly */
  | { type: 'resetBoard' }
