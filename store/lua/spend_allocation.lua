#!lua
-- Takes one token from a caller's allocation bucket.
-- Returns 0, or the milliseconds to wait. A refusal costs nothing, nor does a repeat.
local bucketKey = KEYS[1]
local rateCount, rateWindowMs, charge = tonumber(ARGV[2]), tonumber(ARGV[3]), ARGV[4]
--#include clock
--#include bucket

local spent, spentAt, recent = unpack(redis.call('HMGET', bucketKey, 'spent', 'spentAt', 'recent'))
local waitMs
waitMs, spent, recent = spend(spent, spentAt, recent, rateCount, rateWindowMs, charge)
if waitMs > 0 then return waitMs end
redis.call('HSET', bucketKey, 'spent', spent, 'spentAt', now, 'recent', recent)
redis.call('PEXPIREAT', bucketKey, now + rateWindowMs)
return 0
