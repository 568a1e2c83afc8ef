#!lua flags=allow-oom
-- Ends a binding, unless a newer one has replaced it.
-- KEYS     the ledger
-- ARGV     clock, limits, id, the binding's handle hash
-- Returns  how many sessions made way. Safe to repeat.
--#include clock
--#include ledger
local s = liveSession(ARGV[3])
if not s or s.handle ~= ARGV[4] then return 0 end
s.tid, s.token, s.handle, s.schema, s.dead = '', '', '', '', '0'
replace(ARGV[3], s)
return evicted
