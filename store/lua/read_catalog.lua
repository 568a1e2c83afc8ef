#!lua flags=no-writes
-- Every replica runs this twice a second.
-- Returns the catalog's fields and values, or nil if its revision is the known one.
local catalogKey = KEYS[1] -- hash: 'revision', and 'e:<name>' for each entry
local known = ARGV[2]

if (redis.call('HGET', catalogKey, 'revision') or '') == known then return false end
return redis.call('HGETALL', catalogKey)
