#!lua
-- Takes one token from a caller's allocation bucket.
-- KEYS[1]  the bucket
-- ARGV     clock, rate count, rate window_ms, charge id
-- Returns  0, or the milliseconds to wait. A refusal costs nothing, nor does a repeat.
--#include clock
--#include bucket
local bucket = redis.call('HMGET', KEYS[1], 'spent', 'spentAt', 'recent')
local spent, recent = spend(bucket[1], bucket[2], bucket[3], tonumber(ARGV[2]), tonumber(ARGV[3]), ARGV[4])
if not spent then return recent end
redis.call('HSET', KEYS[1], 'spent', spent, 'spentAt', now, 'recent', recent)
redis.call('PEXPIREAT', KEYS[1], now + ARGV[3])
return 0
