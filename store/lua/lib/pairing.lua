-- The pairing in KEYS[1] as a table, or nil. A claim that no socket followed reads as pending-resume.
local function readPairing()
  local flat = redis.call('HGETALL', KEYS[1])
  if #flat == 0 then return nil end
  local pairing = {}
  for i = 1, #flat, 2 do pairing[flat[i]] = flat[i + 1] end
  pairing.lapsed = pairing.resumeUntil ~= nil and tonumber(pairing.resumeUntil) <= now
  if pairing.lapsed then pairing.status = 'pending-resume' end
  return pairing
end

-- Removes every handle, and returns their hashes.
local function endHandles(pairing)
  local handles = {}
  for field in pairs(pairing) do
    if string.sub(field, 1, 2) == 'h:' then
      handles[#handles + 1] = string.sub(field, 3)
      redis.call('HDEL', KEYS[1], field)
    end
  end
  return handles
end
