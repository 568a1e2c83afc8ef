#!lua
-- Finds and touches the session of a request that has no mark to go by. It leaves expired entries to the sweep.
-- Returns {'live', record} | {'dropped', when (µs), or 0 before the sweep} | {'deleted'} | {'unknown'}
local sessionsKey, authenticatedKey, anonymousKey, droppedKey, droppedCreatedKey = unpack(KEYS) -- see lib/ledger.lua
local deletedKey = KEYS[6]
local id, idleMs, lifetimeMs, maxDropped = ARGV[2], tonumber(ARGV[3]), tonumber(ARGV[4]), tonumber(ARGV[5])
--#include clock

local createdAt
local record = redis.call('HGET', sessionsKey, id)
if record then
  -- An authenticated session lives while it is used.
  local lastSeen = tonumber(redis.call('ZSCORE', authenticatedKey, id))
  if lastSeen and lastSeen + idleMs * 1000 > micros then
    redis.call('ZADD', authenticatedKey, string.format('%d', micros), id)
    return { 'live', record }
  end
  -- An anonymous one lives for a fixed time, whatever it does.
  createdAt = tonumber(string.match(record, '^%d+'))
  if not lastSeen and createdAt + lifetimeMs > now then
    redis.call('ZADD', anonymousKey, string.format('%d', micros), id)
    return { 'live', record }
  end
elseif redis.call('EXISTS', deletedKey) == 1 then
  return { 'deleted' }
else
  createdAt = tonumber(redis.call('ZSCORE', droppedCreatedKey, id))
end

-- It is dropped, or due to be, and can come back while its anonymous lifetime lasts.
if not createdAt or createdAt + lifetimeMs <= now or maxDropped == 0 then return { 'unknown' } end
return { 'dropped', tonumber(redis.call('ZSCORE', droppedKey, id)) or 0 }
