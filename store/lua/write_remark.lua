#!lua
-- Writes a pairing's tier, or why it has no socket. Safe to repeat.
local pairingKey = KEYS[1]
local field, text = ARGV[2], ARGV[3]

local token, socket = unpack(redis.call('HMGET', pairingKey, 'token', 'socket'))
if token and not (socket and field == 'absence') then redis.call('HSET', pairingKey, field, text) end
