#!lua flags=no-writes
-- One page of sessions, by tid and then id.
-- KEYS     sessions, authenticated, provisional, members (see lib/ledger.lua)
-- ARGV     clock, the last member seen, page size
-- Returns  {{id, record, last seen (µs)}, ...}
local page = {}
for i, member in ipairs(redis.call('ZRANGE', KEYS[4], '(' .. ARGV[2], '+', 'BYLEX', 'LIMIT', 0, ARGV[3])) do
  local id = string.match(member, ':(.*)$')
  local seen = redis.call('ZSCORE', KEYS[2], id) or redis.call('ZSCORE', KEYS[3], id)
  page[i] = { id, redis.call('HGET', KEYS[1], id), tonumber(seen) }
end
return page
