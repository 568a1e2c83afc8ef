#!lua flags=no-writes
-- KEYS[1]  the secret's hash
-- Returns  the tid, or nil
return redis.call('GET', KEYS[1])
