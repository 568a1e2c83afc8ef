#!lua
-- Marks the first successful call on a socket.
-- Returns 1 if the pairing is now active on that socket. Safe to repeat.
local pairingKey = KEYS[1]
local socket = ARGV[2]

local current, status, uid, label = unpack(redis.call('HMGET', pairingKey, 'socket', 'status', 'uid', 'label'))
if current ~= socket then return 0 end
-- awaiting-claude -> active: an assistant has reached the tab.
if status == 'awaiting-claude' then
  redis.call('HSET', pairingKey, 'status', 'active', 'label', uid or label or 'Claude')
end
return 1
