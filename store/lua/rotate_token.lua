#!lua
-- The deciding step of a claim: of two that race, one finds the token it read.
-- KEYS     the pairing, its log, its confirmations, their expiries
-- ARGV     clock, old token hash, new token hash, token ttl_ms, ms that the socket may take to come
-- Returns  {expiresAt, hashes of the ended handles}, or nil. Safe to repeat.
--#include clock
--#include pairing
local p = readPairing()
if p and p.token == ARGV[3] then
  redis.call('HSET', KEYS[1], 'token', ARGV[3]) -- a write, so that the WAIT behind a repeat covers the first run
  return { tonumber(p.expiresAt), {} }
end
if not p or p.token ~= ARGV[2] or p.status ~= 'pending-resume' or tonumber(p.expiresAt) <= now then return false end

local handles, expiresAt = endHandles(p), now + ARGV[4]
if p.lapsed then redis.call('DEL', KEYS[2], KEYS[3], KEYS[4]) end
redis.call('HSET', KEYS[1], 'token', ARGV[3], 'status', 'active', 'expiresAt', expiresAt, 'lastSeenAt', now,
  'resumeUntil', now + ARGV[5], 'label', p.label or '(resumed)')
redis.call('HDEL', KEYS[1], 'moving')
redis.call('PEXPIREAT', KEYS[1], expiresAt)
return { expiresAt, handles }
