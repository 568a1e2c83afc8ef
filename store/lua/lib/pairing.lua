-- A pairing is one hash. Tokens and handles appear in it, and in every argument, only as their SHA-256.

-- The pairing as a table, or nil. A claim that no socket followed reads as pending-resume.
local function readPairing(key)
  local flat = redis.call('HGETALL', key)
  if #flat == 0 then return nil end
  local pairing = {}
  for i = 1, #flat, 2 do pairing[flat[i]] = flat[i + 1] end
  pairing.lapsed = pairing.resumeUntil ~= nil and tonumber(pairing.resumeUntil) <= now
  if pairing.lapsed then pairing.status = 'pending-resume' end
  return pairing
end

-- Each handle is a field "h:<hash>", which holds "<last seen> <schema hash>".
-- Each reader is a field "r:<start of its handle's hash>", which holds "<last seen> <notes>".
-- Each mark is a field "m:<session>", which holds "<last call (µs)> <when the ledger was asked> <epoch> <binding>".
-- It stands only while its epoch is the pairing's `markEpoch`: see src/redis/marks.rs.
local HANDLE, READER, MARK = 'h:', 'r:', 'm:'

local function hashesOf(pairing, kind)
  local hashes = {}
  for field in pairs(pairing) do
    if string.sub(field, 1, 2) == kind then hashes[#hashes + 1] = string.sub(field, 3) end
  end
  return hashes
end

-- Writes a handle, a reader or a mark. Returns the least recently seen others, which made way for it.
local function putWithin(key, pairing, kind, hash, seen, text, cap)
  local others = {}
  for _, other in ipairs(hashesOf(pairing, kind)) do
    if other ~= hash then
      others[#others + 1] = { hash = other, seen = tonumber(string.match(pairing[kind .. other], '^%d+')) }
    end
  end
  table.sort(others, function(a, b)
    if a.seen ~= b.seen then return a.seen < b.seen end
    return a.hash < b.hash
  end)

  local ended = {}
  for i = 1, #others + 1 - cap do
    ended[i] = others[i].hash
    redis.call('HDEL', key, kind .. ended[i])
  end
  redis.call('HSET', key, kind .. hash, string.format('%d ', seen) .. text)
  return ended
end

-- Removes every handle, reader and mark, and returns the handles.
local function endHandles(key, pairing)
  for _, kind in ipairs({ READER, MARK }) do
    for _, hash in ipairs(hashesOf(pairing, kind)) do redis.call('HDEL', key, kind .. hash) end
  end
  local handles = hashesOf(pairing, HANDLE)
  for _, handle in ipairs(handles) do redis.call('HDEL', key, HANDLE .. handle) end
  return handles
end
