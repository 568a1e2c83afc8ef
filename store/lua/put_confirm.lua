#!lua
-- Stores a proposal or a decision. The first decision stands, and no proposal replaces anything.
-- Returns what was there before, or nil. A repeat returns nil.
local pairingKey = KEYS[1]
local confirmsKey = KEYS[2] -- hash: id -> 'p' (proposal) or 'd' (decision), then sealed bytes
local expiriesKey = KEYS[3] -- zset: id -> expiry
local id, value, ttlMs = ARGV[2], ARGV[3], tonumber(ARGV[4])
local entriesToKeep, bytesToKeep = tonumber(ARGV[5]), tonumber(ARGV[6])
--#include clock

local function forget(other)
  redis.call('HDEL', confirmsKey, other)
  redis.call('ZREM', expiriesKey, other)
end

local function isDecision(stored)
  return string.sub(stored, 1, 1) == 'd'
end

if redis.call('HEXISTS', pairingKey, 'token') == 0 then return false end
for _, expired in ipairs(redis.call('ZRANGE', expiriesKey, '-inf', now, 'BYSCORE')) do forget(expired) end

local before = redis.call('HGET', confirmsKey, id)
if before == value then return false end
if before and (isDecision(before) or not isDecision(value)) then return before end
forget(id)

-- Those that expire soonest make way.
local entries, bytes = 1, #value
for _, other in ipairs(redis.call('ZRANGE', expiriesKey, 0, -1, 'REV')) do
  entries, bytes = entries + 1, bytes + redis.call('HSTRLEN', confirmsKey, other)
  if entries > entriesToKeep or bytes > bytesToKeep then forget(other) end
end
redis.call('HSET', confirmsKey, id, value)
redis.call('ZADD', expiriesKey, now + ttlMs, id)
local lastExpiry = tonumber(redis.call('ZRANGE', expiriesKey, -1, -1, 'WITHSCORES')[2])
redis.call('PEXPIREAT', confirmsKey, lastExpiry)
redis.call('PEXPIREAT', expiriesKey, lastExpiry)
return before
