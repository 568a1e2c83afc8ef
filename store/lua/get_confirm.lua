#!lua flags=no-writes
-- KEYS     the pairing, its confirmations, their expiries
-- ARGV     clock, id hash
-- Returns  the stored value, or nil
--#include clock
local expiry = redis.call('EXISTS', KEYS[1]) == 1 and tonumber(redis.call('ZSCORE', KEYS[3], ARGV[2]))
return expiry and expiry > now and redis.call('HGET', KEYS[2], ARGV[2]) or false
