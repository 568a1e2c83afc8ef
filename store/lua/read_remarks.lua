#!lua flags=no-writes
-- Returns {tier, absence}, each nil if the pairing has none.
local pairingKey = KEYS[1]

return redis.call('HMGET', pairingKey, 'tier', 'absence')
