#!lua
-- Notes which pairing a token or handle belongs to. The gate verifies it; this only finds the slot.
local secretKey = KEYS[1]
local tid, ttlMs = ARGV[2], tonumber(ARGV[3])
--#include clock

redis.call('SET', secretKey, tid, 'PXAT', now + ttlMs)
