#!lua
-- Stores a proposal or a decision. The first decision stands, and no proposal replaces anything.
-- KEYS     the pairing, its confirmations (hash: id hash -> 'p' or 'd', then sealed bytes), their expiries (zset)
-- ARGV     clock, id hash, value, ttl_ms, entries to keep, bytes to keep
-- Returns  what was there before, or nil. A repeat returns nil.
--#include clock
local confirms, expiries, id, value = KEYS[2], KEYS[3], ARGV[2], ARGV[3]
if redis.call('HEXISTS', KEYS[1], 'token') == 0 then return false end
local function forget(old)
  redis.call('HDEL', confirms, old)
  redis.call('ZREM', expiries, old)
end
for _, old in ipairs(redis.call('ZRANGE', expiries, '-inf', now, 'BYSCORE')) do forget(old) end

local before = redis.call('HGET', confirms, id)
if before == value then return false end
if before and (string.sub(before, 1, 1) == 'd' or string.sub(value, 1, 1) == 'p') then return before end
forget(id)
local entries, bytes = 1, #value
for _, other in ipairs(redis.call('ZRANGE', expiries, 0, -1, 'REV')) do
  entries, bytes = entries + 1, bytes + redis.call('HSTRLEN', confirms, other)
  if entries > tonumber(ARGV[5]) or bytes > tonumber(ARGV[6]) then forget(other) end
end
redis.call('HSET', confirms, id, value)
redis.call('ZADD', expiries, now + ARGV[4], id)
local last = redis.call('ZRANGE', expiries, -1, -1, 'WITHSCORES')[2] + 0
redis.call('PEXPIREAT', confirms, last)
redis.call('PEXPIREAT', expiries, last)
return before
