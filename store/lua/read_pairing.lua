#!lua flags=no-writes
-- Returns the pairing's fields and the time, or nil.
local pairingKey = KEYS[1]
--#include clock
--#include pairing

local pairing = readPairing(pairingKey)
if not pairing then return false end
local times = {
  now,
  tonumber(pairing.createdAt),
  tonumber(pairing.expiresAt),
  tonumber(pairing.lastSeenAt),
  tonumber(pairing.resumeUntil) or false,
}
-- A nil would end the array, so an absent field is false.
return {
  times, pairing.status, pairing.token or false, pairing.uid or false, pairing.ownerOnly, pairing.origin,
  pairing.label or false, pairing.replica or false, pairing.socket or false,
}
