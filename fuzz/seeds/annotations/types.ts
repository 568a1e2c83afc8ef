enum Kind { A = 'a' }
const b = 'b'
interface Base<T = string> { of: readonly T[]; next: Base<T> | null }
/** @humanOnly */
interface A extends Base<number> { type: Kind.A }
export type Msg = A | (Readonly<{ type: typeof b }> & { id: string & { __brand: 1 }; all: Msg[] })
