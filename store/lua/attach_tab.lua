#!lua
-- Gives the pairing to a new socket; the newest wins.
-- KEYS     the pairing, its log
-- ARGV     clock, token hash, sliding_ms, replica, socket
-- Returns  {resumed, replaced replica, replaced socket}, or nil if the token or the grace is over. Safe to repeat.
--#include clock
--#include pairing
local p, sliding = readPairing(), tonumber(ARGV[3])
if not p or p.token ~= ARGV[2] or tonumber(p.expiresAt) <= now or p.lapsed then return false end
if sliding > 0 and p.lastSeenAt + sliding < now then return false end
if p.socket == ARGV[5] then return { p.status == 'active' and 1 or 0, false, false } end

local resumed = p.status == 'pending-resume'
redis.call('HSET', KEYS[1], 'status', resumed and 'active' or 'awaiting-claude', 'lastSeenAt', now,
  'replica', ARGV[4], 'socket', ARGV[5])
if resumed then redis.call('HSETNX', KEYS[1], 'label', '(reconnected)') end
redis.call('HDEL', KEYS[1], 'resumeUntil', 'moving')
redis.call('PEXPIREAT', KEYS[1], p.expiresAt)
redis.call('PEXPIREAT', KEYS[2], p.expiresAt)
return { resumed and 1 or 0, p.replica or false, p.socket or false }
