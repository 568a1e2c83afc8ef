// What to change on a deployment that refuses the load.

/** @type {[refusal: RegExp, remedy: string][]} */
const REMEDIES = [
  [
    /\bmint\b.*: 429\b/,
    "all mints come from one caller: raise the realm's quota.allocateRate, and the gateway's floodRate if the realm has an identity",
  ],
  [/\binitialize\b.*: 429\b/, "all sessions come from one address: raise the realm's quota.allocateRate"],
  [/\brevoke\b.*: 429\b/, "all revocations come from one address: raise the gateway's floodRate"],
  [/"\/\w+ was answered": 429\b|succeeded": .*rate-limited/, "each tab takes many calls: raise the realm's quota.callRate, or --tabs"],
  [/pairing-capacity/, "raise the realm's quota.maxPairings, and with an identity quota.maxPairingsPerUser, above --tabs"],
  [/session-capacity/, "raise the realm's quota.maxSessions and quota.maxUnauthenticatedSessions above --rate"],
]

/** A line for each limit that these failures ran into. @param {string[]} failures */
export const hintsFor = (failures) =>
  REMEDIES.filter(([refusal]) => failures.some((failure) => refusal.test(failure))).map(([, remedy]) => `hint: ${remedy}`)
