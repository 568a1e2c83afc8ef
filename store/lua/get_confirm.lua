#!lua flags=no-writes
-- Returns the stored proposal or decision, or nil.
local pairingKey, confirmsKey, expiriesKey = unpack(KEYS)
local id = ARGV[2]
--#include clock

if redis.call('EXISTS', pairingKey) == 0 then return false end
local expiry = tonumber(redis.call('ZSCORE', expiriesKey, id))
if not expiry or expiry <= now then return false end
return redis.call('HGET', confirmsKey, id)
