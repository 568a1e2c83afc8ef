#!lua flags=allow-oom
-- Ends a pairing for good. A stub stays for a while, so that a repeat gets the same answer.
-- KEYS     the pairing, its log, its confirmations, their expiries
-- ARGV     clock, ms to keep the stub
-- Returns  the hashes of the ended handles
--#include clock
--#include pairing
local p = readPairing()
if not p then return {} end
local handles = endHandles(p)
redis.call('HDEL', KEYS[1], 'token', 'replica', 'socket', 'resumeUntil', 'moving')
redis.call('HSET', KEYS[1], 'status', 'revoked')
redis.call('PEXPIREAT', KEYS[1], now + ARGV[2], 'LT')
redis.call('DEL', KEYS[2], KEYS[3], KEYS[4])
return handles
