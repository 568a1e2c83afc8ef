#!lua
-- Remembers the schema hash that a handle's holder was last shown.
local pairingKey = KEYS[1]
local handle, schema = ARGV[2], ARGV[3]

local stored = redis.call('HGET', pairingKey, 'h:' .. handle)
if not stored then return end
local lastSeen = string.match(stored, '^%d+')
redis.call('HSET', pairingKey, 'h:' .. handle, lastSeen .. ' ' .. schema)
