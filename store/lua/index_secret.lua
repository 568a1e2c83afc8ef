#!lua
-- Notes which pairing a token or handle belongs to. The gate verifies it; this only finds the slot.
-- KEYS[1]  the secret's hash
-- ARGV     clock, tid, ttl_ms
--#include clock
redis.call('SET', KEYS[1], ARGV[2], 'PXAT', now + ARGV[3])
