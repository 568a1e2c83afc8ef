#!lua
-- Remembers the schema hash that a session was last shown, unless it has been bound anew.
-- Returns the pairing that it is bound to, or nil.
local sessionsKey = KEYS[1] -- see lib/ledger.lua
local id, handle, schema = ARGV[2], ARGV[3], ARGV[4]

local record = redis.call('HGET', sessionsKey, id)
if not record then return end
local allButSchema, tid, boundHandle = string.match(record, '^(%d+ %S* %S* (%S*) %S* (%S*) %d )')
if boundHandle ~= handle then return end
redis.call('HSET', sessionsKey, id, allButSchema .. schema)
return tid
