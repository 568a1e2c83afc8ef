#!lua
-- Tells the ledger of calls that went without it. Safe to repeat.
local authenticatedKey = KEYS[1] -- see lib/ledger.lua
--#include clock

-- The times are those of another shard's clock.
for i = 2, #ARGV, 2 do
  redis.call('ZADD', authenticatedKey, 'XX', 'GT', math.min(tonumber(ARGV[i]), micros), ARGV[i + 1])
end
