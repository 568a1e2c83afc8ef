#!lua flags=allow-oom
-- Ends a session for good, whether it is live, dropped or only rescuable. The marker outlasts the id's
-- rescue deadline, and any connect_session that is still under way.
-- Returns 1, or 0 if there was nothing to end. A repeat of the same request returns 1.
local deletedKey = KEYS[10]
local id, rescueUntil, isSigned = ARGV[3], tonumber(ARGV[4]), ARGV[5] == '1'
local request, leastMarkerMs = ARGV[6], tonumber(ARGV[7])
--#include clock
--#include ledger

local deletedBy = redis.call('GET', deletedKey)
if deletedBy and deletedBy ~= request then return 0 end
local isRescuable = isSigned and rescueUntil > now
if not (deletedBy or liveSession(id) or createdAtOfDropped(id) or isRescuable) then return 0 end
noteEnding(id)
remove(id)
forgetDropped(id)
redis.call('SET', deletedKey, request, 'PXAT', math.max(rescueUntil, now + leastMarkerMs))
return 1
