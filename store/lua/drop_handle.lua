#!lua flags=allow-oom
-- Ends one handle of a pairing. Safe to repeat.
local pairingKey = KEYS[1]
local handle = ARGV[2]

redis.call('HDEL', pairingKey, 'h:' .. handle)
