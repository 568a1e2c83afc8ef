#!lua flags=no-writes
-- KEYS     a pairing's confirmations, their expiries
-- ARGV     clock, id hash
-- Returns  the stored value, or nil
--#include clock
local expiry = tonumber(redis.call('ZSCORE', KEYS[2], ARGV[2]))
return expiry and expiry > now and redis.call('HGET', KEYS[1], ARGV[2]) or false
