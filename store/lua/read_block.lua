#!lua flags=no-writes
-- Returns the id of a user who is blocked, or nil.
local blockKey = KEYS[1]

return redis.call('GET', blockKey)
