#!lua flags=no-writes
-- One page of a roster, by expiry and then tid.
-- Returns {{expiry, tid}, ...}
local rosterKey = KEYS[1]
local afterExpiry, afterTid = tonumber(ARGV[2]), ARGV[3] -- of the last entry seen
local size = tonumber(ARGV[4])
--#include clock

-- Entries that share the last one's expiry may have been seen, so that many more are read.
local ties = redis.call('ZCOUNT', rosterKey, afterExpiry, afterExpiry)
local from = math.max(afterExpiry, now + 1)
local flat = redis.call('ZRANGE', rosterKey, from, '+inf', 'BYSCORE', 'LIMIT', 0, size + ties, 'WITHSCORES')
local page = {}
for i = 1, #flat, 2 do
  local tid, expiry = flat[i], tonumber(flat[i + 1])
  if #page < size and (expiry > afterExpiry or tid > afterTid) then page[#page + 1] = { expiry, tid } end
end
return page
