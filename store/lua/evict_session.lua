#!lua flags=allow-oom
-- Drops a session as a quota would.
-- Returns its record, or nil if it was not live.
local id = ARGV[3]
--#include clock
--#include ledger

if not liveSession(id) then return false end
local record = redis.call('HGET', sessionsKey, id)
drop(id)
return record
