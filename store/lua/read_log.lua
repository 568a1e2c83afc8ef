#!lua flags=no-writes
-- KEYS     the pairing, its log
-- Returns  the log's batches, oldest first
return redis.call('EXISTS', KEYS[1]) == 1 and redis.call('LRANGE', KEYS[2], 0, -1) or {}
