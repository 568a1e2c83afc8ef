#!lua flags=allow-oom
-- Removes one entry of an account. Safe to repeat.
local listKey = KEYS[1]
local name = ARGV[2]
local text = ARGV[3] -- if given, the entry goes only while it has this text
--#include clock
--#include entries

if text and live(redis.call('HGET', listKey, name)) ~= text then return end
redis.call('HSET', listKey, name, '0 ') -- a write, so that the WAIT behind a repeat covers the first run
redis.call('HDEL', listKey, name)
