#!lua flags=allow-oom
-- Strikes out the endings whose marks have been ended, and returns the others that name a session or a pairing.
-- Safe to repeat.
local endingsKey = KEYS[1] -- see lib/ledger.lua
local name = ARGV[2]

for i = 3, #ARGV do redis.call('ZREM', endingsKey, ARGV[i]) end
local named = {}
for _, ending in ipairs(redis.call('ZRANGE', endingsKey, 0, -1)) do
  if string.find(ending, name, 1, true) then named[#named + 1] = ending end
end
return named
