#!lua
-- Writes one entry of an account, unless its user is blocked; past the cap, those that would expire first go.
-- Returns {'done', {{name, text, expiry}, ...} that went} | {'changed'} | {'blocked'}
-- Safe to repeat: an entry that has the new text already counts as the one to replace.
local listKey, blockKey = KEYS[1], KEYS[2]
local name, text, ttlMs, cap = ARGV[2], ARGV[3], tonumber(ARGV[4]), tonumber(ARGV[5])
local replacing = ARGV[6] -- absent if any entry, or none, may be there
--#include clock
--#include entries

if redis.call('EXISTS', blockKey) == 1 then return { 'blocked' } end
if replacing then
  local current = live(redis.call('HGET', listKey, name))
  if current ~= replacing and current ~= text then return { 'changed' } end
end

redis.call('HDEL', listKey, name)
local others, expired = readList(listKey)
for _, other in ipairs(expired) do redis.call('HDEL', listKey, other) end
local ended, lastExpiry = {}, now + ttlMs
for i, other in ipairs(others) do
  if i <= #others + 1 - cap then
    ended[i] = other
    redis.call('HDEL', listKey, other[1])
  else
    lastExpiry = math.max(lastExpiry, other[3])
  end
end
redis.call('HSET', listKey, name, string.format('%d ', now + ttlMs) .. text)
redis.call('PEXPIREAT', listKey, lastExpiry)
return { 'done', ended }
