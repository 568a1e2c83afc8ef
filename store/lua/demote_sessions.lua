#!lua flags=allow-oom
-- A token has died: its sessions lose the standing that it gave them. A binding stays, marked dead,
-- so that the next tool call can say what happened.
-- Returns how many sessions made way. Safe to repeat.
local tid, token = ARGV[3], ARGV[4]
--#include clock
--#include ledger

for _, id in ipairs(sessionsOf(tid)) do
  local session = liveSession(id)
  if session and (session.token == token or session.bearerToken == token) then
    if session.token == token then session.dead = '1' end
    if session.bearerToken == token then session.bearerTid, session.bearerToken = '', '' end
    replace(id, session)
  end
end
return evicted
