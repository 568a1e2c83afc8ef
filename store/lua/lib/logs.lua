-- A realm's index of logs. A script that includes this takes these keys, and these arguments before its own.
local sizesKey = KEYS[1] -- hash: tid -> bytes, overhead included; and 'total' -> their sum
local notedKey = KEYS[2] -- zset: tid -> when it was last written to (µs)
local weighedKey = KEYS[3] -- zset: tid -> when its size was last known
local overheadBytes = tonumber(ARGV[2])
local abandonedTtlMs = tonumber(ARGV[3]) -- how long the index is kept once nothing writes to it

local total = tonumber(redis.call('HGET', sizesKey, 'total')) or 0

-- A log of no bytes leaves the index. `writeTotal` must follow.
local function setSize(tid, bytes)
  local size = bytes > 0 and bytes + overheadBytes or 0
  total = total + size - (tonumber(redis.call('HGET', sizesKey, tid)) or 0)
  if size > 0 then
    redis.call('HSET', sizesKey, tid, string.format('%d', size))
    redis.call('ZADD', weighedKey, now, tid)
  else
    redis.call('HDEL', sizesKey, tid)
    redis.call('ZREM', notedKey, tid)
    redis.call('ZREM', weighedKey, tid)
  end
end

local function writeTotal()
  if total > 0 then redis.call('HSET', sizesKey, 'total', string.format('%d', total)) else redis.call('DEL', sizesKey) end
  for _, key in ipairs(KEYS) do redis.call('PEXPIREAT', key, now + abandonedTtlMs) end
end
