#!lua
-- Takes a place on a realm's or a user's roster of pairings, or keeps one for longer. An index of users is
-- a roster too, with their hashes for tids.
-- Returns 'reserved' | 'full' | 'stale'. Safe to repeat: a known tid keeps its place.
local rosterKey = KEYS[1] -- zset: tid -> expiry
local quotaKey = KEYS[2] -- absent for a user's roster, which is in another slot
local tid, ttlMs = ARGV[2], tonumber(ARGV[3])
local ceiling, revision = tonumber(ARGV[4]), ARGV[5] -- both absent if it may only extend
--#include clock

if ceiling and quotaKey and (redis.call('HGET', quotaKey, 'revision') or '') ~= revision then return 'stale' end
for _, expired in ipairs(redis.call('ZRANGE', rosterKey, '-inf', now, 'BYSCORE', 'LIMIT', 0, 32)) do
  redis.call('ZREM', rosterKey, expired)
end
if not redis.call('ZSCORE', rosterKey, tid) then
  if not ceiling or redis.call('ZCARD', rosterKey) >= ceiling then return 'full' end
end
redis.call('ZADD', rosterKey, 'GT', now + ttlMs, tid)
local lastExpiry = tonumber(redis.call('ZRANGE', rosterKey, -1, -1, 'WITHSCORES')[2])
redis.call('PEXPIREAT', rosterKey, lastExpiry)
return 'reserved'
