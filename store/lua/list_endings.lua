#!lua flags=allow-oom
-- Strikes out the endings whose marks have been ended, and returns the others that have one of these names.
-- Safe to repeat.
local endingsKey = KEYS[1] -- see lib/ledger.lua
local names = ARGV[2] -- of sessions and pairings, with spaces between them

for i = 3, #ARGV do redis.call('ZREM', endingsKey, ARGV[i]) end
local named = {}
for _, ending in ipairs(redis.call('ZRANGE', endingsKey, 0, -1)) do
  for name in string.gmatch(names, '%S+') do
    if string.find(ending, name, 1, true) then
      named[#named + 1] = ending
      break
    end
  end
end
return named
