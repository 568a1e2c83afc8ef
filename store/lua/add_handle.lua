#!lua
-- Adds a second secret to a pairing; past the cap, the least recently used go.
-- Returns the hashes of the handles that went, or nil if the token is no longer the pairing's. Safe to repeat.
local pairingKey = KEYS[1]
local token, handle, schema, cap = ARGV[2], ARGV[3], ARGV[4], tonumber(ARGV[5])
--#include clock
--#include pairing

local pairing = readPairing(pairingKey)
if not pairing or pairing.token ~= token then return false end
return putWithin(pairingKey, pairing, HANDLE, handle, now, schema, cap)
