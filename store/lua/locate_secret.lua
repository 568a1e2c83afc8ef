#!lua flags=no-writes
-- Returns the tid that a token or handle was noted for, or nil.
local secretKey = KEYS[1]

return redis.call('GET', secretKey)
