#!lua
-- Writes a mark; past the cap, those of the sessions that called longest ago go. Safe to repeat.
-- Its start was read before the ledger was asked, so if the binding has ended since, its epoch is old or soon will be.
local pairingKey = KEYS[1]
local session, start, binding, cap = ARGV[2], ARGV[3], ARGV[4], tonumber(ARGV[5])
--#include clock
--#include pairing

local pairing = readPairing(pairingKey)
if pairing and pairing.token then putWithin(pairingKey, pairing, MARK, session, micros, start .. ' ' .. binding, cap) end
