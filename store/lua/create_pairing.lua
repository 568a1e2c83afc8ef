#!lua
-- Writes a new pairing, which expires unless a socket comes in time.
-- Returns expiresAt. Safe to repeat.
local pairingKey, logKey, confirmsKey, confirmExpiriesKey = unpack(KEYS)
local token, tokenTtlMs, unpairedTtlMs, origin = ARGV[2], tonumber(ARGV[3]), tonumber(ARGV[4]), ARGV[5]
local uid = ARGV[6] -- empty for an anonymous pairing
local ownerOnly = ARGV[7] -- '1' if only that user may open the socket
--#include clock

local existing = redis.call('HGET', pairingKey, 'expiresAt')
if existing then return tonumber(existing) end
redis.call('DEL', logKey, confirmsKey, confirmExpiriesKey) -- confirmations can outlast a pairing

-- Every pairing starts as awaiting-ws.
local expiresAt = now + tokenTtlMs
redis.call('HSET', pairingKey, 'token', token, 'expiresAt', expiresAt, 'lastSeenAt', now, 'status', 'awaiting-ws',
  'createdAt', now, 'origin', origin, 'ownerOnly', ownerOnly)
if uid ~= '' then redis.call('HSET', pairingKey, 'uid', uid) end
redis.call('PEXPIREAT', pairingKey, math.min(expiresAt, now + unpairedTtlMs))
return expiresAt
