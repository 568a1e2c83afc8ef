#!lua flags=no-writes
-- One page of a roster, by expiry and then tid.
-- KEYS[1]  the roster
-- ARGV     clock, expiry and tid of the last entry seen, page size
-- Returns  {{expiry, tid}, ...}
--#include clock
local after, afterTid, size = tonumber(ARGV[2]), ARGV[3], tonumber(ARGV[4])
local ties = redis.call('ZCOUNT', KEYS[1], after, after)
local flat = redis.call('ZRANGE', KEYS[1], math.max(after, now + 1), '+inf', 'BYSCORE', 'LIMIT', 0, size + ties, 'WITHSCORES')
local page = {}
for i = 1, #flat, 2 do
  local tid, expiry = flat[i], tonumber(flat[i + 1])
  if #page < size and (expiry > after or tid > afterTid) then page[#page + 1] = { expiry, tid } end
end
return page
