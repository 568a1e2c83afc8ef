#!lua flags=allow-oom
-- Ends a binding, unless a newer one has replaced it.
-- Returns how many sessions made way. Safe to repeat.
local id, handle = ARGV[3], ARGV[4]
--#include clock
--#include ledger

local session = liveSession(id)
if not session or session.handle ~= handle then return 0 end
noteEnding(id)
session.tid, session.token, session.handle, session.schema, session.dead = '', '', '', '', '0'
replace(id, session)
return evicted
