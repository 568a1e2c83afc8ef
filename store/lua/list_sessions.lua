#!lua flags=no-writes
-- One page of sessions, by tid and then id.
-- Returns {{id, record, last seen (µs)}, ...}
local sessionsKey, authenticatedKey, anonymousKey, membersKey = unpack(KEYS) -- see lib/ledger.lua
local afterMember, size = ARGV[2], ARGV[3]

local page = {}
for i, member in ipairs(redis.call('ZRANGE', membersKey, '(' .. afterMember, '+', 'BYLEX', 'LIMIT', 0, size)) do
  local id = string.match(member, ':(.*)$')
  local seen = redis.call('ZSCORE', authenticatedKey, id) or redis.call('ZSCORE', anonymousKey, id)
  page[i] = { id, redis.call('HGET', sessionsKey, id), tonumber(seen) }
end
return page
