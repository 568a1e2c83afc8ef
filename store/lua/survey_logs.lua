#!lua flags=no-writes
-- Returns {the bytes of all logs, the oldest that must go for the rest to fit, those to weigh again},
-- where each log is {tid, when it was noted}.
local maxBytes, reweighMs, slice = tonumber(ARGV[4]), tonumber(ARGV[5]), tonumber(ARGV[6])
--#include clock
--#include logs

local function listed(tid)
  return { tid, tonumber(redis.call('ZSCORE', notedKey, tid)) }
end

local surplus, left = {}, total
if left > maxBytes then
  for _, tid in ipairs(redis.call('ZRANGE', notedKey, 0, slice - 1)) do
    surplus[#surplus + 1] = listed(tid)
    left = left - redis.call('HGET', sizesKey, tid)
    if left <= maxBytes then break end
  end
end
local unweighed = {}
for i, tid in ipairs(redis.call('ZRANGE', weighedKey, '-inf', now - reweighMs, 'BYSCORE', 'LIMIT', 0, slice)) do
  unweighed[i] = listed(tid)
end
return { total, surplus, unweighed }
