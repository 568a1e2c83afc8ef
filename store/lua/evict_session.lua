#!lua flags=allow-oom
-- Drops a session as a quota would.
-- KEYS     the ledger
-- ARGV     clock, limits, id
-- Returns  its record, or nil if it was not live
--#include clock
--#include ledger
if not liveSession(ARGV[3]) then return false end
local record = redis.call('HGET', sessions, ARGV[3])
bury(ARGV[3])
return record
