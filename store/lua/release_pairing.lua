#!lua flags=allow-oom
-- KEYS[1]  the roster
-- ARGV     clock, tid
redis.call('ZREM', KEYS[1], ARGV[2])
