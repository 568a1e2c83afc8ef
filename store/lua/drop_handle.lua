#!lua flags=allow-oom
-- KEYS[1]  the pairing
-- ARGV     clock, handle hash
redis.call('HDEL', KEYS[1], 'h:' .. ARGV[2])
