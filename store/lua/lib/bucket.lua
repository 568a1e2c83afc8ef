-- A token bucket in whole numbers: a token is 3,600,000 units, so any window refills a whole number
-- of units per millisecond. `recent` holds the last 16 charge ids, which makes a repeat free.
-- Returns the new `spent` and `recent`, or nil and the milliseconds until a token is there.
local function spend(spent, spentAt, recent, count, windowMs, charge)
  local token = 3600000
  local capacity, refill = count * token, count * (token / windowMs)
  spent = math.max(0, math.min(tonumber(spent) or 0, capacity) - math.max(0, now - (tonumber(spentAt) or now)) * refill)
  recent = recent or ''
  if string.find(recent, charge, 1, true) then return spent, recent end
  if spent + token > capacity then return nil, math.ceil((spent + token - capacity) / refill) end
  return spent + token, charge .. string.sub(recent, 1, 60)
end
