#!lua flags=allow-oom
-- Ends a pairing for good. A stub stays for a while, so that a repeat gets the same answer.
-- Returns the hashes of the ended handles.
local pairingKey, logKey, confirmsKey, confirmExpiriesKey = unpack(KEYS)
local stubTtlMs = tonumber(ARGV[2])
--#include clock
--#include pairing

local pairing = readPairing(pairingKey)
if not pairing then return {} end
-- Any status -> revoked. With no token, nothing leads out of it.
local handles = endHandles(pairingKey, pairing)
redis.call('HDEL', pairingKey, 'token', 'replica', 'socket', 'resumeUntil', 'moving')
redis.call('HSET', pairingKey, 'status', 'revoked')
redis.call('PEXPIREAT', pairingKey, now + stubTtlMs, 'LT')
redis.call('DEL', logKey, confirmsKey, confirmExpiriesKey)
return handles
