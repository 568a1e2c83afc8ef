-- A token bucket in whole numbers: a token is 3,600,000 units, so any window refills a whole number
-- of units per millisecond. `recent` holds the last 16 charge ids, of 4 bytes each, which makes a repeat free.
-- Returns the milliseconds until a token is there, or else 0 and the new `spent` and `recent`.
local function spend(spent, spentAt, recent, count, windowMs, charge)
  local TOKEN = 3600000
  local capacity, refillPerMs = count * TOKEN, count * (TOKEN / windowMs)
  local elapsedMs = math.max(0, now - (tonumber(spentAt) or now))
  -- The rate may have been lowered since the last charge.
  spent = math.min(tonumber(spent) or 0, capacity)
  spent = math.max(0, spent - elapsedMs * refillPerMs)
  recent = recent or ''
  if string.find(recent, charge, 1, true) then return 0, spent, recent end
  if spent + TOKEN > capacity then return math.ceil((spent + TOKEN - capacity) / refillPerMs) end
  return 0, spent + TOKEN, charge .. string.sub(recent, 1, 60)
end
