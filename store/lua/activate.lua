#!lua
-- Marks the first successful call on a socket.
-- KEYS[1]  the pairing
-- ARGV     clock, socket
-- Returns  1 if the pairing is now active on that socket. Safe to repeat.
local socket, status, uid, label = unpack(redis.call('HMGET', KEYS[1], 'socket', 'status', 'uid', 'label'))
if socket ~= ARGV[2] then return 0 end
if status == 'awaiting-claude' then redis.call('HSET', KEYS[1], 'status', 'active', 'label', uid or label or 'Claude') end
return 1
