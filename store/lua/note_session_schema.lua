#!lua
-- Remembers the schema hash that a session was last shown, unless it has been bound anew.
local sessionsKey = KEYS[1] -- see lib/ledger.lua
local id, handle, schema = ARGV[2], ARGV[3], ARGV[4]

local record = redis.call('HGET', sessionsKey, id)
if not record then return end
local allButSchema, boundHandle = string.match(record, '^(%d+ %S* %S* %S* %S* (%S*) %d )')
if boundHandle == handle then redis.call('HSET', sessionsKey, id, allButSchema .. schema) end
