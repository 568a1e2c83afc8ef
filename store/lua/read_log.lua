#!lua flags=no-writes
-- KEYS[1]  a pairing's log
-- Returns  its batches, oldest first
return redis.call('LRANGE', KEYS[1], 0, -1)
