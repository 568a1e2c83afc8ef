#!lua flags=no-writes
-- KEYS[1]  the pairing
-- Returns  its fields and the time, or nil
--#include clock
--#include pairing
local p = readPairing()
if not p then return false end
return {
  { now, tonumber(p.createdAt), tonumber(p.expiresAt), tonumber(p.lastSeenAt), tonumber(p.resumeUntil) or false },
  p.status, p.token or false, p.uid or false, p.ownerOnly, p.origin, p.label or false, p.replica or false, p.socket or false,
}
