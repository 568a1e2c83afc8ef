#!lua flags=no-writes
-- Reads all that a signed-in call depends on.
-- Returns {now, is blocked, grant, handle, session, {tab, ...}}, where an entry is its text or nil.
local blockKey, grantsKey, handlesKey, sessionsKey, tabsKey = unpack(KEYS)
local grant, handle, session = ARGV[2], ARGV[3], ARGV[4] -- empty if not wanted
--#include clock
--#include entries

local function textOf(key, name)
  return name ~= '' and live(redis.call('HGET', key, name))
end

local tabs = {}
for _, stored in ipairs(redis.call('HVALS', tabsKey)) do
  tabs[#tabs + 1] = live(stored) or nil
end
return {
  now, redis.call('EXISTS', blockKey),
  textOf(grantsKey, grant), textOf(handlesKey, handle), textOf(sessionsKey, session), tabs,
}
