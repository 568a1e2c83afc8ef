type State = { tank: number; beds?: string[] }
type Msg =
  /** @intent("Water") @routeGated("state.tank > 0", "fill it") @example({"ml": 1}) */
  | { type: 'water'; /** @should("ml") @validates("v > 0 && /a/.test(`${v}`)") */ ml?: number }
  /** @requiresConfirm @warning(“Gone”) @emits("a", "b") */
  | { type: 'clear' }
