#!lua flags=allow-oom
-- Blocks a user, or lifts the block. A block takes the grants with it, so a call need not look for one.
-- Returns the grants that went, as {{name, text, expiry}, ...}. Safe to repeat.
local blockKey, grantsKey = KEYS[1], KEYS[2]
local uid = ARGV[2] -- absent to lift it
--#include clock
--#include entries

redis.call('SET', blockKey, uid or '') -- always a write, so that the WAIT behind a repeat covers the first run
if not uid then
  redis.call('DEL', blockKey)
  return {}
end
local grants = readList(grantsKey)
redis.call('DEL', grantsKey)
return grants
