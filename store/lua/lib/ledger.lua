-- A realm's MCP sessions. An id is the SHA-256 of the session id. A session goes:
--   anonymous -> authenticated   when it is bound to a pairing (it starts so if it came with a bearer)
--   authenticated -> anonymous   when it loses its last token, and then its lifetime starts anew
--   either -> dropped            when it makes way or goes idle, unless its lifetime is over
--   dropped -> live              when it is resurrected (as anonymous) or bound (as authenticated)
--   any -> forgotten             when it is deleted, or is not authenticated and its lifetime is over
-- A script that includes this takes these keys and the limits first, and its own after them.
local sessionsKey = KEYS[1] -- hash: id -> record
local authenticatedKey = KEYS[2] -- zset: id -> last seen (µs)
local anonymousKey = KEYS[3] -- zset: id -> last seen (µs)
local anonymousCreatedKey = KEYS[4] -- zset: id -> createdAt
local membersKey = KEYS[5] -- zset by name: "<tid, or nothing>:<id>"
local droppedKey = KEYS[6] -- zset: id -> when it was dropped (µs)
local droppedCreatedKey = KEYS[7] -- zset: id -> createdAt
local quotaKey = KEYS[8] -- hash: the override, its owner and its revision
local endingsKey = KEYS[9] -- zset: "<tid> <id> <the script's own id or tid> <when (µs)>" -> when
local ledgerKeys = { unpack(KEYS, 1, 8) }
local limits = cjson.decode(ARGV[2]) -- with the revision of the override that they were worked out from

-- How many expired entries of each kind an admission reclaims.
local ADMISSION_SLICE = 32
-- Twice a mark's longest life, as its time is by another shard's clock.
local ENDING_MS = 120000
local idleBefore = micros - limits.idleMs * 1000
-- How many sessions this run has dropped to make way for another.
local evicted = 0

local function limitsAreStale()
  return (redis.call('HGET', quotaKey, 'revision') or '') ~= limits.revision
end

local function isYoung(createdAt)
  return createdAt + limits.lifetimeMs > now
end

-- bearerTid and bearerToken came with `initialize`. The rest is the binding, whose token has died if dead is '1'.
local function newSession(createdAt)
  return {
    createdAt = createdAt, bearerTid = '', bearerToken = '', tid = '', token = '', handle = '', dead = '0', schema = '',
  }
end

local function readSession(id)
  local record = redis.call('HGET', sessionsKey, id)
  if not record then return nil end
  local s = {}
  s.createdAt, s.bearerTid, s.bearerToken, s.tid, s.token, s.handle, s.dead, s.schema =
    string.match(record, '^(%d+) (%S*) (%S*) (%S*) (%S*) (%S*) (%d) (.*)$')
  s.createdAt = tonumber(s.createdAt)
  return s
end

local function recordOf(s)
  return table.concat(
    { string.format('%d', s.createdAt), s.bearerTid, s.bearerToken, s.tid, s.token, s.handle, s.dead, s.schema }, ' ')
end

-- The tid that a session counts against; empty while it is anonymous.
local function identityOf(session)
  if session.tid ~= '' and session.dead == '0' then return session.tid end
  return session.bearerTid
end

local function sessionsOf(tid)
  -- ';' is the character after ':'.
  local members = redis.call('ZRANGE', membersKey, '[' .. tid .. ':', '(' .. tid .. ';', 'BYLEX')
  local ids = {}
  for i, member in ipairs(members) do ids[i] = string.sub(member, #tid + 2) end
  return ids
end

-- Comes before a session loses its binding. A mark may stand for it, which the script's caller then has to end.
local function noteEnding(id)
  local lastSeen = tonumber(redis.call('ZSCORE', authenticatedKey, id))
  if not lastSeen or lastSeen / 1000 + ENDING_MS < now then return end
  local tid = readSession(id).tid
  if tid == '' then return end
  redis.call('ZREMRANGEBYSCORE', endingsKey, '-inf', now - ENDING_MS)
  redis.call('ZADD', endingsKey, now, string.format('%s %s %s %d', tid, id, ARGV[3], micros))
  redis.call('PEXPIREAT', endingsKey, now + ENDING_MS)
end

local function remove(id)
  local session = readSession(id)
  if not session then return nil end
  redis.call('HDEL', sessionsKey, id)
  redis.call('ZREM', membersKey, identityOf(session) .. ':' .. id)
  for _, key in ipairs({ authenticatedKey, anonymousKey, anonymousCreatedKey }) do redis.call('ZREM', key, id) end
  return session
end

local function forgetDropped(id)
  redis.call('ZREM', droppedKey, id)
  redis.call('ZREM', droppedCreatedKey, id)
end

local function trimDropped(slice)
  local excess = math.min(redis.call('ZCARD', droppedKey) - limits.maxDropped, slice)
  if excess <= 0 then return end
  for _, id in ipairs(redis.call('ZRANGE', droppedKey, 0, excess - 1)) do forgetDropped(id) end
end

-- Frees the session's slot, and remembers it if it may still come back.
local function drop(id)
  noteEnding(id)
  local session = remove(id)
  if not isYoung(session.createdAt) then return end
  redis.call('ZADD', droppedKey, micros, id)
  redis.call('ZADD', droppedCreatedKey, session.createdAt, id)
  trimDropped(1)
end

-- Nil unless the session is dropped and may still come back.
local function createdAtOfDropped(id)
  local createdAt = tonumber(redis.call('ZSCORE', droppedCreatedKey, id))
  if createdAt and isYoung(createdAt) then return createdAt end
  return nil
end

-- The session, unless a clock has run out, which drops it.
local function liveSession(id)
  local session = readSession(id)
  if not session then return nil end
  local lastSeen = tonumber(redis.call('ZSCORE', authenticatedKey, id))
  if lastSeen and lastSeen > idleBefore then return session end
  if not lastSeen and isYoung(session.createdAt) then return session end
  drop(id)
  return nil
end

-- Reclaims at most `slice` expired entries of each kind. True if more may be left.
local function sweep(slice)
  local more = false
  local function reclaimUpTo(score, key, reclaim)
    local ids = redis.call('ZRANGE', key, '-inf', score, 'BYSCORE', 'LIMIT', 0, slice)
    for _, id in ipairs(ids) do reclaim(id) end
    if #ids == slice then more = true end
  end
  reclaimUpTo(now - limits.lifetimeMs, droppedCreatedKey, forgetDropped)
  reclaimUpTo(now - limits.lifetimeMs, anonymousCreatedKey, drop)
  reclaimUpTo(idleBefore, authenticatedKey, drop)
  trimDropped(slice)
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
  for _, other in ipairs(others) do other.seen = tonumber(redis.call('ZSCORE', authenticatedKey, other.id)) end
  table.sort(others, function(a, b)
    if a.seen ~= b.seen then return a.seen < b.seen end
    return a.id < b.id
  end)
  local surplus = {}
  for i = 1, count do surplus[i] = others[i].id end
  return surplus
end

-- Writes the session and evicts what must make way for it. False, with nothing changed, if it cannot fit.
local function place(id, session)
  local tid = identityOf(session)
  local isAnonymous = tid == ''
  local surplus = isAnonymous and {} or surplusOf(tid, id)

  -- Beyond its own pairing's surplus, only anonymous sessions ever make way.
  local otherAnonymous = redis.call('ZCARD', anonymousKey)
  if redis.call('ZSCORE', anonymousKey, id) then otherAnonymous = otherAnonymous - 1 end
  local toEvict = 0
  if redis.call('HEXISTS', sessionsKey, id) == 0 then
    toEvict = math.max(toEvict, redis.call('HLEN', sessionsKey) - #surplus + 1 - limits.maxSessions)
  end
  if isAnonymous then toEvict = math.max(toEvict, otherAnonymous + 1 - limits.maxAnonymous) end
  if toEvict > otherAnonymous then return false end

  remove(id)
  forgetDropped(id)
  for _, other in ipairs(surplus) do drop(other) end
  if toEvict > 0 then
    for _, other in ipairs(redis.call('ZRANGE', anonymousKey, 0, toEvict - 1)) do drop(other) end
  end
  evicted = evicted + #surplus + toEvict

  redis.call('HSET', sessionsKey, id, recordOf(session))
  redis.call('ZADD', membersKey, 0, tid .. ':' .. id)
  if isAnonymous then
    redis.call('ZADD', anonymousKey, micros, id)
    redis.call('ZADD', anonymousCreatedKey, session.createdAt, id)
  else
    redis.call('ZADD', authenticatedKey, micros, id)
  end
  return true
end

-- Puts back a session that lost a token; if that was its last, its anonymous lifetime starts anew.
local function replace(id, session)
  if identityOf(session) == '' and redis.call('ZSCORE', authenticatedKey, id) then session.createdAt = now end
  place(id, session)
end
