#!lua
-- The one ledger script of a request on a session. It leaves expired entries to the sweep.
-- KEYS     sessions, authenticated, provisional, tombs, tombBorn (see lib/ledger.lua), the id's DELETE marker
-- ARGV     clock, id, idle_ms, lifetime_ms, how many tombstones are kept
-- Returns  {'live', record} | {'dormant', when it was dropped} | {'deleted'} | {'unknown'}
--#include clock
local id, lifetime = ARGV[2], tonumber(ARGV[4])
local record = redis.call('HGET', KEYS[1], id)
local createdAt
if record then
  local seen = redis.call('ZSCORE', KEYS[2], id)
  createdAt = not (seen and seen + ARGV[3] * 1000 > micros) and tonumber(string.match(record, '^%d+'))
  if not createdAt or not seen and createdAt + lifetime > now then
    redis.call('ZADD', seen and KEYS[2] or KEYS[3], string.format('%d', micros), id)
    return { 'live', record }
  end
elseif redis.call('EXISTS', KEYS[6]) == 1 then
  return { 'deleted' }
else
  createdAt = tonumber(redis.call('ZSCORE', KEYS[5], id))
end
if not createdAt or createdAt + lifetime <= now or ARGV[5] == '0' then return { 'unknown' } end
return { 'dormant', tonumber(redis.call('ZSCORE', KEYS[4], id)) or 0 }
