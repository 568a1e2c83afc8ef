#!lua flags=allow-oom
-- A replica's one lease, which vouches for all of its sockets.
-- KEYS[1]  the leases, zset: replica -> expiry
-- ARGV     clock, replica, ttl_ms (0 gives it up)
-- Returns  1 if the lease was still good
--#include clock
redis.call('ZREMRANGEBYSCORE', KEYS[1], '-inf', now)
local held = 1 - redis.call('ZADD', KEYS[1], now + ARGV[3], ARGV[2])
redis.call('PEXPIREAT', KEYS[1], redis.call('ZRANGE', KEYS[1], -1, -1, 'WITHSCORES')[2] + 0)
return held
