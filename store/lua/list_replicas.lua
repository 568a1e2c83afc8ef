#!lua flags=no-writes
-- KEYS[1]  the leases
-- Returns  the replicas whose lease is good
--#include clock
return redis.call('ZRANGE', KEYS[1], now + 1, '+inf', 'BYSCORE')
