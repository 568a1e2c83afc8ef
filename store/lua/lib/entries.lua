-- Each list of an account is one hash, whose fields hold "<expiry> <text>".

-- A field's text and expiry, or false if it is absent or has expired.
local function live(stored)
  if not stored then return false end
  local space = string.find(stored, ' ', 1, true)
  local expiry = tonumber(string.sub(stored, 1, space - 1))
  if expiry <= now then return false end
  return string.sub(stored, space + 1), expiry
end

-- The live entries as {name, text, expiry}, those that expire first in front, and the names of the others.
local function readList(key)
  local flat, entries, expired = redis.call('HGETALL', key), {}, {}
  for i = 1, #flat, 2 do
    local text, expiry = live(flat[i + 1])
    if text then entries[#entries + 1] = { flat[i], text, expiry } else expired[#expired + 1] = flat[i] end
  end
  table.sort(entries, function(a, b)
    if a[3] ~= b[3] then return a[3] < b[3] end
    return a[1] < b[1]
  end)
  return entries, expired
end
