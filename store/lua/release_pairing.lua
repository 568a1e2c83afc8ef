#!lua flags=allow-oom
-- Frees a pairing's place on a roster. Safe to repeat.
local rosterKey = KEYS[1]
local tid = ARGV[2]

redis.call('ZREM', rosterKey, tid)
