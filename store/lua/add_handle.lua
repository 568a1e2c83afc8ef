#!lua
-- Adds a second secret to a pairing; past the cap, the least recently used go.
-- KEYS[1]  the pairing
-- ARGV     clock, token hash, handle hash, schema hash, cap
-- Returns  the hashes of the handles that went, or nil if the token is no longer the pairing's. Safe to repeat.
--#include clock
--#include pairing
local p, own = readPairing(), 'h:' .. ARGV[3]
if not p or p.token ~= ARGV[2] then return false end
local others, dropped = {}, {}
for field, value in pairs(p) do
  if string.sub(field, 1, 2) == 'h:' and field ~= own then
    others[#others + 1] = { field = field, seen = tonumber(string.match(value, '^%d+')) }
  end
end
table.sort(others, function(a, b) return a.seen < b.seen or a.seen == b.seen and a.field < b.field end)
for i = 1, #others + 1 - ARGV[5] do
  redis.call('HDEL', KEYS[1], others[i].field)
  dropped[i] = string.sub(others[i].field, 3)
end
redis.call('HSET', KEYS[1], own, string.format('%d ', now) .. ARGV[4])
return dropped
