#!lua
-- Writes a reader's notes; past the cap, the readers that called longest ago go. Safe to repeat.
local pairingKey = KEYS[1]
local reader, notes, cap = ARGV[2], ARGV[3], tonumber(ARGV[4])
--#include clock
--#include pairing

local pairing = readPairing(pairingKey)
if pairing and pairing.token then putWithin(pairingKey, pairing, READER, reader, now, notes, cap) end
