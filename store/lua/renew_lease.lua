#!lua flags=allow-oom
-- A replica's one lease, which vouches for all of its sockets.
-- Returns {1 if the lease was still good, 1 if every replica ends marks}.
local leasesKey = KEYS[1]
local replica = ARGV[2]
local ttlMs = tonumber(ARGV[3]) -- 0 gives it up
local prefix = ARGV[4] -- of the ids of replicas that end marks
--#include clock
--#include leases

local function endsMarks(id)
  return string.sub(id, 1, #prefix) == prefix
end

redis.call('ZREMRANGEBYSCORE', leasesKey, '-inf', now)
local allEndMarks, before = endsMarks(replica), nil
for _, lease in ipairs(readLeases(leasesKey)) do
  if lease[1] == replica then before = lease[2] end
  allEndMarks = allEndMarks and endsMarks(lease[1])
end

local score = now + ttlMs
if ttlMs > 0 and allEndMarks then
  score = score + FENCE_MS
elseif ttlMs > 0 and before and isFenced(before) then
  -- This replica goes by marks until it has our reply, which may be lost.
  score = math.max(score, before)
end
redis.call('ZADD', leasesKey, score, replica)
redis.call('PEXPIREAT', leasesKey, math.ceil(redis.call('ZRANGE', leasesKey, -1, -1, 'WITHSCORES')[2]))
return { before and 1 or 0, allEndMarks and 1 or 0 }
