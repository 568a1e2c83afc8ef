#!lua flags=no-writes
-- Returns the replicas whose lease is good.
local leasesKey = KEYS[1]
--#include clock
--#include leases

local replicas = {}
for i, lease in ipairs(readLeases(leasesKey)) do replicas[i] = lease[1] end
return replicas
