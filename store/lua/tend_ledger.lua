#!lua flags=allow-oom
-- Every replica runs this twice a second for a realm in use: it reclaims a slice of what has expired and reads the quota.
-- Returns {{sessions, anonymous, dropped, pairings}, more to reclaim, override, its later keys, owner, revision}
local rosterKey = KEYS[10]
local abandonedTtlMs = tonumber(ARGV[3]) -- how long the ledger is kept once no replica serves its realm
--#include clock
--#include ledger

local SLICE = 256
local more = false
-- Old limits could reclaim what the new ones keep.
if not limitsAreStale() then more = sweep(SLICE) end
local expired = redis.call('ZRANGE', rosterKey, '-inf', now, 'BYSCORE', 'LIMIT', 0, SLICE)
if #expired > 0 then redis.call('ZREM', rosterKey, unpack(expired)) end
if #expired == SLICE then more = true end
for _, key in ipairs(ledgerKeys) do redis.call('PEXPIREAT', key, now + abandonedTtlMs) end

local usage = {
  redis.call('HLEN', sessionsKey),
  redis.call('ZCARD', anonymousKey),
  redis.call('ZCARD', droppedKey),
  redis.call('ZCARD', rosterKey),
}
local spec, owner, revision, laterKeys, laterKeysRevision =
  unpack(redis.call('HMGET', quotaKey, 'spec', 'owner', 'revision', 'laterKeys', 'laterKeysRevision'))
-- The first release replaces an override without removing the later keys of the one before.
if laterKeysRevision ~= revision then laterKeys = '' end
return { usage, more and 1 or 0, spec, laterKeys, owner, revision }
