#!lua flags=allow-oom
-- Blocks a user, or lifts the block. Safe to repeat.
local blockKey = KEYS[1]
local uid = ARGV[2] -- absent to lift it

redis.call('SET', blockKey, uid or '') -- always a write, so that the WAIT behind a repeat covers the first run
if not uid then redis.call('DEL', blockKey) end
