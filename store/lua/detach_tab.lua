#!lua flags=allow-oom
-- Starts the grace, if the pairing still belongs to this socket: a late close changes nothing.
-- KEYS     the pairing, its log
-- ARGV     clock, socket, grace_ms, whether calls should wait for the tab
-- Returns  1 if it did
--#include clock
local socket, expiresAt = unpack(redis.call('HMGET', KEYS[1], 'socket', 'expiresAt'))
if socket ~= ARGV[2] then return 0 end
redis.call('HSET', KEYS[1], 'status', 'pending-resume', 'resumeUntil', now + ARGV[3])
if ARGV[4] == '1' then redis.call('HSET', KEYS[1], 'moving', 1) end
redis.call('HDEL', KEYS[1], 'replica', 'socket')
redis.call('PEXPIREAT', KEYS[2], math.min(now + ARGV[3], tonumber(expiresAt)))
return 1
