-- The leases are a zset: replica -> expiry.
--
-- Release 8a62b63 ends sessions without ending their marks, so no replica may go by marks once one of that release is
-- ready. A replica that does so therefore fences its lease: it adds FENCE_MS to the score. That release's renewal writes
-- its own lease and then fails if the highest score is not whole, so it is seen, and stays unready until the fences are
-- behind it.
local FENCE_MS = 2000.5 -- TRUST in src/redis/trust.rs, and a half

local function isFenced(score)
  return score % 1 ~= 0
end

-- The good leases as {replica, score}, by score.
local function readLeases(key)
  local flat, leases = redis.call('ZRANGE', key, 0, -1, 'WITHSCORES'), {}
  for i = 1, #flat, 2 do
    local score = tonumber(flat[i + 1])
    if score - (isFenced(score) and FENCE_MS or 0) > now then leases[#leases + 1] = { flat[i], score } end
  end
  return leases
end
