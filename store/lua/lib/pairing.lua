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
local function handlesOf(pairing)
  local handles = {}
  for field in pairs(pairing) do
    if string.sub(field, 1, 2) == 'h:' then handles[#handles + 1] = string.sub(field, 3) end
  end
  return handles
end

-- Removes every handle, and returns them.
local function endHandles(key, pairing)
  local handles = handlesOf(pairing)
  for _, handle in ipairs(handles) do redis.call('HDEL', key, 'h:' .. handle) end
  return handles
end
