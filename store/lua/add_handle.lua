#!lua
-- Adds a second secret to a pairing; past the cap, the least recently used go.
-- Returns the hashes of the handles that went, or nil if the token is no longer the pairing's. Safe to repeat.
local pairingKey = KEYS[1]
local token, handle, schema, cap = ARGV[2], ARGV[3], ARGV[4], tonumber(ARGV[5])
--#include clock
--#include pairing

local pairing = readPairing(pairingKey)
if not pairing or pairing.token ~= token then return false end

local others = {}
for _, other in ipairs(handlesOf(pairing)) do
  if other ~= handle then
    others[#others + 1] = { handle = other, seen = tonumber(string.match(pairing['h:' .. other], '^%d+')) }
  end
end
table.sort(others, function(a, b)
  if a.seen ~= b.seen then return a.seen < b.seen end
  return a.handle < b.handle
end)

local ended = {}
for i = 1, #others + 1 - cap do
  ended[i] = others[i].handle
  redis.call('HDEL', pairingKey, 'h:' .. ended[i])
end
redis.call('HSET', pairingKey, 'h:' .. handle, string.format('%d ', now) .. schema)
return ended
