#!lua
-- Takes a place on a realm's or a user's roster of pairings, or keeps one for longer.
-- KEYS[1]  the roster, zset: tid -> expiry
-- KEYS[2]  the realm's quota; absent for a user's roster, which is in another slot
-- ARGV     clock, tid, ttl_ms, ceiling and quota revision (both absent: only extend)
-- Returns  'reserved' | 'full' | 'stale'. Safe to repeat: a known tid keeps its place.
--#include clock
local roster, tid, ceiling = KEYS[1], ARGV[2], tonumber(ARGV[4])
if ceiling and KEYS[2] and (redis.call('HGET', KEYS[2], 'revision') or '') ~= ARGV[5] then return 'stale' end
for _, expired in ipairs(redis.call('ZRANGE', roster, '-inf', now, 'BYSCORE', 'LIMIT', 0, 32)) do
  redis.call('ZREM', roster, expired)
end
if not redis.call('ZSCORE', roster, tid) and (not ceiling or redis.call('ZCARD', roster) >= ceiling) then
  return 'full'
end
redis.call('ZADD', roster, 'GT', now + ARGV[3], tid)
redis.call('PEXPIREAT', roster, redis.call('ZRANGE', roster, -1, -1, 'WITHSCORES')[2] + 0)
return 'reserved'
