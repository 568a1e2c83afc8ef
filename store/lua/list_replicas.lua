#!lua flags=no-writes
-- Returns the replicas whose lease is good.
local leasesKey = KEYS[1]
--#include clock

return redis.call('ZRANGE', leasesKey, now + 1, '+inf', 'BYSCORE')
