export interface State {
  tank: number
  beds: Bed[]
}

type Bed = { name: string; plant?: 'fern' | 'ivy' }

export type Msg =
  /**
   * @intent(“Water one bed, from the
   *   tank 🌱”)
   * @routeGated("state.tank > 0", "fill the tank first")
   * @example({"type": "water",
   *   "bed": "north"})
   */
  | {
      type: 'water'
      /** @validates("v.length > 0") */
      bed: string
      /** @should("Dose") */
      ml?: number
    }
  /** @requiresConfirm @warning("Nothing grows back") */
  | { type: 'clear'; beds: Bed[] }
  /** @humanOnly */
  | { type: 'sell' }
