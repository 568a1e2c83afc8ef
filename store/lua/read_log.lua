#!lua flags=no-writes
-- Returns the log's batches, oldest first.
local pairingKey, logKey = KEYS[1], KEYS[2]

if redis.call('EXISTS', pairingKey) == 0 then return {} end
return redis.call('LRANGE', logKey, 0, -1)
