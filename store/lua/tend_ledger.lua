#!lua flags=allow-oom
-- Every replica runs this twice a second: it reclaims a slice of what has expired and reads the quota.
-- KEYS     the ledger, then the realm's roster of pairings
-- ARGV     clock, limits, ms to keep the ledger of a realm that no replica serves any more
-- Returns  {{sessions, provisional, tombstones, pairings}, more to reclaim, override, owner, revision}
--#include clock
--#include ledger
local slice = 256
local more = not limitsAreStale() and sweep(slice)
local expired = redis.call('ZRANGE', KEYS[9], '-inf', now, 'BYSCORE', 'LIMIT', 0, slice)
if #expired > 0 then redis.call('ZREM', KEYS[9], unpack(expired)) end
for i = 1, 8 do redis.call('PEXPIREAT', KEYS[i], now + ARGV[3]) end
return {
  { redis.call('HLEN', sessions), redis.call('ZCARD', provisional), redis.call('ZCARD', tombs), redis.call('ZCARD', KEYS[9]) },
  (more or #expired == slice) and 1 or 0,
  unpack(redis.call('HMGET', quota, 'spec', 'owner', 'revision')),
}
