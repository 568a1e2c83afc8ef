#!lua flags=allow-oom
-- A token has died: its sessions lose the standing that it gave them. A binding stays, marked dead,
-- so that the next tool call can say what happened.
-- KEYS     the ledger
-- ARGV     clock, limits, tid, token hash
-- Returns  how many sessions made way. Safe to repeat.
--#include clock
--#include ledger
local token = ARGV[4]
for _, id in ipairs(sessionsOf(ARGV[3])) do
  local s = liveSession(id)
  if s and (s.token == token or s.bearerToken == token) then
    if s.token == token then s.dead = '1' end
    if s.bearerToken == token then s.bearerTid, s.bearerToken = '', '' end
    replace(id, s)
  end
end
return evicted
