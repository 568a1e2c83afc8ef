#!lua flags=allow-oom
-- Ends a session for good, whether it is live, dropped or only rescuable. The marker outlasts the id's
-- rescue deadline, and any connect_session that is still under way.
-- KEYS     the ledger, then the id's DELETE marker
-- ARGV     clock, limits, id, rescue deadline, whether the id's signature holds, request id, least ms to keep the marker
-- Returns  1, or 0 if there was nothing to end. A repeat of the same request returns 1.
--#include clock
--#include ledger
local id, deadline, marker = ARGV[3], tonumber(ARGV[4]), redis.call('GET', KEYS[9])
if marker and marker ~= ARGV[6] then return 0 end
if not (marker or liveSession(id) or tombOf(id) or ARGV[5] == '1' and deadline > now) then return 0 end
remove(id)
removeTomb(id)
redis.call('SET', KEYS[9], ARGV[6], 'PXAT', math.max(deadline, now + ARGV[7]))
return 1
