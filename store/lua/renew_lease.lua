#!lua flags=allow-oom
-- A replica's one lease, which vouches for all of its sockets.
-- Returns 1 if the lease was still good.
local leasesKey = KEYS[1] -- zset: replica -> expiry
local replica = ARGV[2]
local ttlMs = tonumber(ARGV[3]) -- 0 gives it up
--#include clock

redis.call('ZREMRANGEBYSCORE', leasesKey, '-inf', now)
local isNew = redis.call('ZADD', leasesKey, now + ttlMs, replica) == 1
local lastExpiry = tonumber(redis.call('ZRANGE', leasesKey, -1, -1, 'WITHSCORES')[2])
redis.call('PEXPIREAT', leasesKey, lastExpiry)
return isNew and 0 or 1
