#!lua flags=allow-oom
-- Starts the grace, if the pairing still belongs to this socket: a late close changes nothing.
-- Returns 1 if it did.
local pairingKey, logKey = KEYS[1], KEYS[2]
local socket, graceMs = ARGV[2], tonumber(ARGV[3])
local isMoving = ARGV[4] == '1' -- calls are held for a tab that is moving
local holdMs = tonumber(ARGV[5]) -- and for this long, for one that is not
--#include clock

local current, expiresAt = unpack(redis.call('HMGET', pairingKey, 'socket', 'expiresAt'))
if current ~= socket then return 0 end
-- awaiting-claude or active -> pending-resume: the tab may come back with the same token until resumeUntil.
local resumeUntil = now + graceMs
redis.call('HSET', pairingKey, 'status', 'pending-resume', 'resumeUntil', resumeUntil, 'holdUntil', now + holdMs)
if isMoving then redis.call('HSET', pairingKey, 'moving', 1) end
redis.call('HDEL', pairingKey, 'replica', 'socket')
redis.call('PEXPIREAT', logKey, math.min(resumeUntil, tonumber(expiresAt)))
return 1
