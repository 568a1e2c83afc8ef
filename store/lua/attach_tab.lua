#!lua
-- Gives the pairing to a new socket; the newest wins.
-- Returns {resumed, replaced replica, replaced socket}, or nil if the token or the grace is over. Safe to repeat.
local pairingKey, logKey = KEYS[1], KEYS[2]
local token, slidingMs, replica, socket = ARGV[2], tonumber(ARGV[3]), ARGV[4], ARGV[5]
--#include clock
--#include pairing

local pairing = readPairing(pairingKey)
if not pairing or pairing.token ~= token or pairing.lapsed then return false end
if tonumber(pairing.expiresAt) <= now then return false end
if slidingMs > 0 and pairing.lastSeenAt + slidingMs < now then return false end
if pairing.socket == socket then return { pairing.status == 'active' and 1 or 0, false, false } end

-- pending-resume -> active: the tab is back within its grace, and the conversation goes on.
-- Any other status -> awaiting-claude: this socket has had no call yet.
local resumed = pairing.status == 'pending-resume'
local status = resumed and 'active' or 'awaiting-claude'
redis.call('HSET', pairingKey, 'status', status, 'lastSeenAt', now, 'replica', replica, 'socket', socket)
if resumed then redis.call('HSETNX', pairingKey, 'label', '(reconnected)') end
redis.call('HDEL', pairingKey, 'resumeUntil', 'moving', 'absence')
redis.call('PEXPIREAT', pairingKey, pairing.expiresAt)
redis.call('PEXPIREAT', logKey, pairing.expiresAt)
return { resumed and 1 or 0, pairing.replica or false, pairing.socket or false }
