#!lua
-- Writes a new pairing, which is dropped unless a socket comes in time.
-- KEYS     the pairing, its log, its confirmations, their expiries
-- ARGV     clock, token hash, token ttl_ms, ttl_ms without a socket, origin, uid (empty: none), whether the socket needs the uid
-- Returns  expiresAt. Safe to repeat.
--#include clock
local existing = redis.call('HGET', KEYS[1], 'expiresAt')
if existing then return tonumber(existing) end
redis.call('DEL', KEYS[2], KEYS[3], KEYS[4]) -- confirmations can outlast a pairing
local expiresAt = now + ARGV[3]
redis.call('HSET', KEYS[1], 'token', ARGV[2], 'expiresAt', expiresAt, 'lastSeenAt', now, 'status', 'awaiting-ws',
  'createdAt', now, 'origin', ARGV[5], 'ownerOnly', ARGV[7])
if ARGV[6] ~= '' then redis.call('HSET', KEYS[1], 'uid', ARGV[6]) end
redis.call('PEXPIREAT', KEYS[1], math.min(expiresAt, now + ARGV[4]))
return expiresAt
