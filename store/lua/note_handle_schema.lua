#!lua
-- Remembers the schema hash that a handle's holder was last shown.
-- KEYS[1]  the pairing
-- ARGV     clock, handle hash, schema hash
local field = 'h:' .. ARGV[2]
local handle = redis.call('HGET', KEYS[1], field)
if handle then redis.call('HSET', KEYS[1], field, string.match(handle, '^%d+ ') .. ARGV[3]) end
