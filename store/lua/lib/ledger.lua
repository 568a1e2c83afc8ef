-- A realm's MCP sessions. An id is the SHA-256 of the session id.
-- KEYS[1]  sessions       hash: id -> record
-- KEYS[2]  authenticated  zset: id -> last seen (µs)
-- KEYS[3]  provisional    zset: id -> last seen (µs)
-- KEYS[4]  born           zset: provisional id -> createdAt
-- KEYS[5]  members        zset by name: "<tid, or nothing>:<id>"
-- KEYS[6]  tombs          zset: id -> dropped (µs)
-- KEYS[7]  tombBorn       zset: id -> createdAt
-- KEYS[8]  quota          hash: the override, its owner and its revision
-- ARGV[2]  the limits as JSON, with the revision of the override that they were worked out from
local sessions, authenticated, provisional, born, members, tombs, tombBorn, quota = unpack(KEYS)
local limits = cjson.decode(ARGV[2])
local evicted = 0

local function limitsAreStale()
  return (redis.call('HGET', quota, 'revision') or '') ~= limits.revision
end

local function newSession(createdAt)
  return { createdAt = createdAt, bearerTid = '', bearerToken = '', tid = '', token = '', handle = '', dead = '0', schema = '' }
end

local function readSession(id)
  local record = redis.call('HGET', sessions, id)
  if not record then return nil end
  local s = {}
  s.createdAt, s.bearerTid, s.bearerToken, s.tid, s.token, s.handle, s.dead, s.schema =
    string.match(record, '^(%d+) (%S*) (%S*) (%S*) (%S*) (%S*) (%d) (.*)$')
  s.createdAt = tonumber(s.createdAt)
  return s
end

-- The tid that a session counts against; empty while it is provisional.
local function identityOf(s)
  return (s.tid ~= '' and s.dead == '0') and s.tid or s.bearerTid
end

local function sessionsOf(tid)
  local ids = redis.call('ZRANGE', members, '[' .. tid .. ':', '(' .. tid .. ';', 'BYLEX')
  for i, member in ipairs(ids) do ids[i] = string.sub(member, #tid + 2) end
  return ids
end

local function remove(id)
  local s = readSession(id)
  if not s then return nil end
  redis.call('HDEL', sessions, id)
  redis.call('ZREM', members, identityOf(s) .. ':' .. id)
  for _, key in ipairs({ authenticated, provisional, born }) do redis.call('ZREM', key, id) end
  return s
end

local function removeTomb(id)
  redis.call('ZREM', tombs, id)
  redis.call('ZREM', tombBorn, id)
end

local function trimTombs(slice)
  local excess = math.min(redis.call('ZCARD', tombs) - limits.maxResurrectable, slice)
  if excess <= 0 then return end
  for _, id in ipairs(redis.call('ZRANGE', tombs, 0, excess - 1)) do removeTomb(id) end
end

local function bury(id)
  local s = remove(id)
  if s.createdAt + limits.lifetimeMs <= now then return end
  redis.call('ZADD', tombs, micros, id)
  redis.call('ZADD', tombBorn, s.createdAt, id)
  trimTombs(1)
end

-- The createdAt of the id's tombstone, if it has one that is still good.
local function tombOf(id)
  local createdAt = tonumber(redis.call('ZSCORE', tombBorn, id))
  return createdAt and createdAt + limits.lifetimeMs > now and createdAt or nil
end

local idleBefore = micros - limits.idleMs * 1000

-- The session, unless a clock has run out, which drops it.
local function liveSession(id)
  local s = readSession(id)
  if not s then return nil end
  local seen = tonumber(redis.call('ZSCORE', authenticated, id))
  if seen and seen > idleBefore or not seen and s.createdAt + limits.lifetimeMs > now then return s end
  bury(id)
end

-- Reclaims at most `slice` expired entries of each kind. True if more may be left.
local function sweep(slice)
  local more = false
  local function each(key, upTo, reclaim)
    local ids = redis.call('ZRANGE', key, '-inf', upTo, 'BYSCORE', 'LIMIT', 0, slice)
    for _, id in ipairs(ids) do reclaim(id) end
    more = more or #ids == slice
  end
  each(tombBorn, now - limits.lifetimeMs, removeTomb)
  each(born, now - limits.lifetimeMs, bury)
  each(authenticated, idleBefore, bury)
  trimTombs(slice)
  return more
end

-- The sessions of `tid` that must go, least recently seen first, for `id` to fit under its cap.
local function surplusOf(tid, id)
  local others = {}
  for _, other in ipairs(sessionsOf(tid)) do
    if other ~= id then others[#others + 1] = { id = other } end
  end
  local count = #others + 1 - limits.maxPerIdentity
  if count <= 0 then return {} end
  for _, other in ipairs(others) do other.seen = tonumber(redis.call('ZSCORE', authenticated, other.id)) end
  table.sort(others, function(a, b) return a.seen < b.seen or a.seen == b.seen and a.id < b.id end)
  local surplus = {}
  for i = 1, count do surplus[i] = others[i].id end
  return surplus
end

-- Writes the session and evicts what must make way for it. False, with nothing changed, if it cannot fit.
local function place(id, s)
  local tid = identityOf(s)
  local surplus = tid ~= '' and surplusOf(tid, id) or {}
  local others = redis.call('ZCARD', provisional) - (redis.call('ZSCORE', provisional, id) and 1 or 0)
  local needed = 0
  if redis.call('HEXISTS', sessions, id) == 0 then
    needed = redis.call('HLEN', sessions) - #surplus + 1 - limits.maxSessions
  end
  if tid == '' then needed = math.max(needed, others + 1 - limits.maxProvisional) end
  if needed > others then return false end

  remove(id)
  removeTomb(id)
  for _, other in ipairs(surplus) do bury(other) end
  if needed > 0 then
    for _, other in ipairs(redis.call('ZRANGE', provisional, 0, needed - 1)) do bury(other) end
  end
  evicted = evicted + #surplus + math.max(needed, 0)
  redis.call('HSET', sessions, id, table.concat(
    { string.format('%d', s.createdAt), s.bearerTid, s.bearerToken, s.tid, s.token, s.handle, s.dead, s.schema }, ' '))
  redis.call('ZADD', members, 0, tid .. ':' .. id)
  redis.call('ZADD', tid == '' and provisional or authenticated, micros, id)
  if tid == '' then redis.call('ZADD', born, s.createdAt, id) end
  return true
end

-- Puts back a session that lost a credential; if that was its last, the provisional clock starts anew.
local function replace(id, s)
  if identityOf(s) == '' and redis.call('ZSCORE', authenticated, id) then s.createdAt = now end
  place(id, s)
end
