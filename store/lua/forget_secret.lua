#!lua flags=allow-oom
-- Removes the note of which pairing a token or handle belongs to. Safe to repeat.
local secretKey = KEYS[1]

redis.call('DEL', secretKey)
